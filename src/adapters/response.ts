/** Sets members that a Response's constructor can't, on it and on its clones. */
export function dress(response: Response, members: Partial<Response>): Response {
  const { clone } = response;
  for (const [name, value] of Object.entries({
    ...members,
    clone: () => dress(clone.call(response), members),
  }))
    Object.defineProperty(response, name, { value, configurable: true, writable: true });
  return response;
}
