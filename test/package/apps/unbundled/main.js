const load = (name) => import(`../node_modules/headgate/dist/${name}.js`);

const entry = new URLSearchParams(location.search).get('entry');
const { createThrottle, fixedWindow, throttleFetch } = await load(entry);
const { getThrottleInfo } = await load('index');
// The other entries that import no package.
await Promise.all(['bucket', 'devtools', 'global', 'tabs', 'testing'].map(load));

const limits = [fixedWindow({ limit: 3, windowMs: 400 })];
const api = throttleFetch(createThrottle({ limits, maxHoldMs: 10_000 }));

const burst = Array.from({ length: 7 }, () => api('/api', { throttle: { mode: 'queue' } }));
const turnedAway = getThrottleInfo(await api('/api', { throttle: { mode: 'reject' } }))?.source;
const statuses = (await Promise.all(burst)).map(({ status }) => status);

const output = document.body.appendChild(document.createElement('output'));
output.textContent = JSON.stringify({ statuses, turnedAway });
