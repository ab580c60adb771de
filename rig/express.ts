import express, { type Express } from 'express';
import { MemoryStore, type Options, rateLimit } from 'express-rate-limit';
import { type Backend, listen } from './listen';

/** Anything not named here goes to express-rate-limit. */
export interface ExpressOptions extends Partial<Options> {
  /** How long an admitted call takes to answer. Default 0. */
  answerDelayMs?: number;
  /** Mounts whatever goes in front of the limiter, such as `cors()` or a page for a browser. */
  before?(app: Express): void;
}

/** Real express-rate-limit, sending draft-8 headers by default, before an API that answers on every path. */
export async function startExpress(options: ExpressOptions = {}): Promise<Backend> {
  const { answerDelayMs = 0, before, ...limiterOptions } = options;
  const store = new MemoryStore();
  const app = express();
  let refusals = 0;

  before?.(app);
  app.use((_request, response, next) => {
    // Not 'finish', which never fires for a caller who has hung up.
    response.on('close', () => {
      if (response.statusCode === (limiterOptions.statusCode ?? 429)) refusals++;
    });
    next();
  });
  app.use(rateLimit({ standardHeaders: 'draft-8', legacyHeaders: false, store, ...limiterOptions }));
  app.use((request, response) => {
    setTimeout(() => response.json({ path: request.path }), answerDelayMs);
  });

  const server = await listen(app);
  return {
    url: server.url,
    refusals: () => refusals,
    async close() {
      store.shutdown();
      await server.close();
    },
  };
}
