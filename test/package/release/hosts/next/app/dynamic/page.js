import { api } from '../../recipe.js';

export default async function Page() {
  const response = await api(`${process.env.BACKEND}/dynamic`);
  return <p>{await response.text()}</p>;
}
