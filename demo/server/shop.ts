import express from 'express';
import { MemoryStore, rateLimit } from 'express-rate-limit';
import { between, seededRandom } from '../../rig/random';
import { SHOP_LIMIT } from '../limits';
import { FEEDS } from '../protocol';
import { createApi, serveAtDistance } from './api';

const NETWORK_MS = 80;

const PRODUCTS = [
  'Blue teapot',
  'Bread knife',
  'Coffee grinder',
  'Copper kettle',
  'Green tea',
  'Linen apron',
  'Milk jug',
  'Oak tray',
  'Pepper mill',
  'Tea towel',
  'Waffle iron',
];

/** A figure that drifts with time, the same in both lanes. */
function readingOf(name: string): number {
  const base = between(seededRandom(name), 20, 700);
  return Math.round(base + (base / 10) * Math.sin(Date.now() / 4000 + base));
}

/** One lane's API on the busy page. Each visit has a quota of its own, so a reload starts afresh. */
export async function startShop() {
  const store = new MemoryStore();
  const app = createApi().use(
    rateLimit({
      ...SHOP_LIMIT,
      store,
      keyGenerator: ({ query }) => `${query.visit}`,
      standardHeaders: 'draft-8',
      legacyHeaders: false,
    }),
    express.text(),
  );

  for (const [feed, figures] of Object.entries(FEEDS)) {
    app.get(`/widgets/${feed}`, (_request, response) => {
      response.json(Object.fromEntries(figures.map((figure) => [figure, readingOf(figure)])));
    });
  }
  app.post('/orders', ({ body }, response) => response.json(`Order ${body} is placed`));
  app.put('/note', ({ body = '' }, response) => response.json(body));
  app.get('/search', ({ query }, response) => {
    const wanted = `${query.q}`.trim().toLowerCase();
    response.json(
      PRODUCTS.filter((name) => name.toLowerCase().includes(wanted)).join(', ') || 'Nothing matches',
    );
  });

  const server = await serveAtDistance(app, NETWORK_MS);
  return {
    url: server.url,
    async close(): Promise<void> {
      store.shutdown();
      await server.close();
    },
  };
}
