import { api } from './recipe.js';

export { Gate } from './recipe.js';

export default {
  fetch(request, env) {
    if (!request.url.endsWith('/leave')) return api(env, 'https://api.example.com/notes');
    // Ends with calls in flight and more waiting, as a request does whose client hangs up.
    for (let call = 0; call < 12; call++) api(env, 'https://api.example.com/slow').catch(() => {});
    return new Promise((resolve) => setTimeout(resolve, 100, new Response('left')));
  },
};
