import { api } from '../../recipe.js';

export default async function Page() {
  'use cache';
  const response = await api(`${process.env.BACKEND}/cached`);
  return <p>{await response.text()}</p>;
}
