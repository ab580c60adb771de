import { useMutation } from '@tanstack/react-query';
import { useRef, useState } from 'react';
import { api } from './api';
import { Button } from './button';

const INVOICES = Array.from({ length: 200 }, (_, index) => index + 1);

/** A bulk job. It makes all its calls at once, and the throttle spreads them out. */
export function Reminders() {
  const [sent, setSent] = useState(0);
  const controller = useRef<AbortController>(null);
  const job = useMutation({
    async mutationFn() {
      setSent(0);
      controller.current = new AbortController();
      const { signal } = controller.current;
      await Promise.all(
        INVOICES.map(async (invoice) => {
          await api('/reminders', { method: 'POST', json: { invoice }, signal });
          setSent((count) => count + 1);
        }),
      );
    },
    // One failure ends the job, so its other calls must not go on unseen.
    onError: () => controller.current?.abort(),
  });
  return (
    <section className="reminders">
      <h2>Reminders</h2>
      <progress aria-label="Reminders sent" value={sent} max={INVOICES.length} />
      <output>
        {job.isError && 'Stopped: '}
        {sent} of {INVOICES.length} sent
      </output>
      {/* Two buttons, so that a second press can't undo the first. */}
      <div className="buttons">
        <Button name="send" isDisabled={job.isPending} onPress={() => job.mutate()}>
          Send {INVOICES.length} reminders
        </Button>
        <Button name="cancel" isDisabled={!job.isPending} onPress={() => controller.current?.abort()}>
          Cancel
        </Button>
      </div>
    </section>
  );
}
