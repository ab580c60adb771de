import { useRef, useSyncExternalStore } from 'react';
import { type Doc, openDoc } from './autosave';
import { Button } from './button';
import { ORIGIN } from './throttle';

const notes = openDoc(`${ORIGIN}/notes`);

addEventListener('beforeunload', (event) => {
  if (notes.get().isAtRisk) event.preventDefault();
});

export const useNotes = () => useSyncExternalStore(notes.subscribe, notes.get);

function describe({ status, text, isAtRisk }: Doc): string {
  if (text === undefined) return status === 'retrying' ? 'Not loaded yet. Trying again…' : 'Loading…';
  const whereabouts = isAtRisk ? 'Keep this tab open.' : 'Your text is kept on this device.';
  return {
    loading: 'Saving…',
    checking: 'Saving…',
    saving: 'Saving…',
    saved: 'Saved',
    retrying: `Not saved yet. Trying again… ${whereabouts}`,
    conflict: `Not saved until you choose. ${whereabouts}`,
    'too-long': `Too long to save. ${whereabouts}`,
  }[status];
}

/** Autosave, with a call for every keystroke. */
export function Notes() {
  const doc = useNotes();
  const { text = '', theirs = '' } = doc;
  const box = useRef<HTMLTextAreaElement>(null);

  function choose(chosen: string): void {
    notes.resolve(chosen);
    // The button is about to go.
    box.current?.focus();
  }

  return (
    <section className="notes">
      <h2>Notes</h2>
      <textarea
        ref={box}
        aria-label="Notes"
        rows={5}
        readOnly={doc.text === undefined}
        value={text}
        onChange={({ target }) => notes.edit(target.value)}
      />
      <output>{describe(doc)}</output>
      {doc.status === 'conflict' && (
        <div role="alert">
          These notes were {theirs ? 'changed elsewhere, to:' : 'cleared elsewhere.'}
          {theirs && <blockquote>{theirs}</blockquote>}
          <div className="buttons">
            <Button name="both" onPress={() => choose([theirs, text].filter(Boolean).join('\n'))}>
              Keep both
            </Button>
            <Button name="mine" onPress={() => choose(text)}>
              Keep mine
            </Button>
            <Button name="theirs" onPress={() => choose(theirs)}>
              Use theirs
            </Button>
          </div>
        </div>
      )}
    </section>
  );
}
