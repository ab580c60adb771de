/** Text that the server may not have yet. */
export interface Draft {
  text: string;
  /** The last few texts that this tab loaded or sent. To find one of them on the server is no conflict. */
  ours: string[];
}

/** Keeps a document's draft through a reload or a closed tab. Each tab's has its own key, so none erases another's. */
export function openDrafts(url: string) {
  const prefix = `draft ${url} `;
  let key = '';

  return {
    /** Takes over this tab's draft from before a reload, or else the newest one of any tab. */
    take(): Draft | undefined {
      try {
        const keys = Object.keys(localStorage).filter((each) => each.startsWith(prefix));
        key = keys.find((each) => each === sessionStorage.getItem(prefix)) ?? keys.sort().at(-1) ?? '';
        return JSON.parse(localStorage.getItem(key) ?? 'null') ?? undefined;
      } catch {
        // Storage is denied. Saving works without it.
      }
    },

    /** Replaces this tab's draft, or with none removes it. Says whether storage allowed that. */
    keep(draft: Draft | undefined): boolean {
      const newKey = `${prefix}${Date.now()} ${Math.random()}`;
      try {
        if (draft) localStorage.setItem(newKey, JSON.stringify(draft));
        localStorage.removeItem(key);
        key = newKey;
        sessionStorage.setItem(prefix, key);
        return true;
      } catch {
        return false;
      }
    },
  };
}
