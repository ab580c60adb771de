import { QueryClientProvider } from '@tanstack/react-query';
import { mountDevtools } from 'headgate/devtools';
import { createRoot } from 'react-dom/client';
import { Toaster } from 'sonner';
import { queryClient } from './api';
import { Customers } from './customers';
import { Metrics } from './metrics';
import { Notes, useNotes } from './notes';
import { Reminders } from './reminders';
import { throttle } from './throttle';

if (import.meta.env.DEV) mountDevtools(throttle);

function Dashboard() {
  // The notes go first. Their answer tells the throttle what is left of the minute, before a poll can spend it.
  const mayPoll = useNotes().status !== 'loading';
  return (
    <>
      <Metrics enabled={mayPoll} />
      <Customers />
      <Notes />
      <Reminders />
    </>
  );
}

createRoot(document.querySelector('main') as HTMLElement).render(
  <QueryClientProvider client={queryClient}>
    <Dashboard />
    <Toaster position="top-right" richColors />
  </QueryClientProvider>,
);
