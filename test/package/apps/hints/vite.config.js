// Usage: ENTRY=headgate/core vite build
export default {
  resolve: { alias: { entry: process.env.ENTRY } },
  build: { rollupOptions: { input: 'main.js' } },
};
