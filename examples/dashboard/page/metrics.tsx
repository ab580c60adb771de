import { useQuery } from '@tanstack/react-query';
import { METRICS } from '../protocol';
import { api } from './api';

/** Polling. These four alone ask for 120 calls a minute. */
export function Metrics({ enabled }: { enabled: boolean }) {
  return (
    <div className="metrics">
      {METRICS.map((name) => (
        <Metric key={name} name={name} enabled={enabled} />
      ))}
    </div>
  );
}

function Metric({ name, enabled }: { name: string; enabled: boolean }) {
  // A poll that is turned away leaves the last value in `data`.
  const { data, dataUpdatedAt } = useQuery({
    queryKey: ['metric', name],
    queryFn: ({ signal }) => api<{ value: number }>(`/metrics/${name}`, { signal }),
    refetchInterval: 2000,
    enabled,
  });
  return (
    <section>
      <h2>{name}</h2>
      <strong>{data?.value ?? '…'}</strong>
      <small>{data ? `at ${new Date(dataUpdatedAt).toLocaleTimeString()}` : 'Loading'}</small>
    </section>
  );
}
