/** A browser fails a keepalive call that would take the bodies of all those in flight past this. */
const MAX_KEEPALIVE_BYTES = 65_536;

let bytesInFlight = 0;

/**
 * Gives a function that sends a keepalive call with this body, and says whether it may keep that flag. Calls that
 * waited leave together as the page is hidden. One that doesn't fit goes as a plain call, which needs a live page.
 */
export function keepaliveSender(body: unknown) {
  let bytes = new Blob([body as BlobPart]).size;
  // A form or a Request only tells its size later, which is soon enough for a call that waits.
  (Object(body).clone?.() ?? new Response(body as BodyInit)).blob().then(
    ({ size }: Blob) => {
      bytes = size;
    },
    () => {},
  );

  return async <Result>(send: (keepalive: boolean) => Promise<Result>): Promise<Result> => {
    const taken = bytes;
    if (bytesInFlight + taken > MAX_KEEPALIVE_BYTES) return send(false);
    bytesInFlight += taken;
    try {
      return await send(true);
    } finally {
      bytesInFlight -= taken;
    }
  };
}
