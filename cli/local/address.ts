export const LOCAL_PORT = 4280;

/** `host` is the value of a Host header: a hostname with an optional port. */
export function isLoopback(host: string | undefined): boolean {
  return /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i.test(host ?? '');
}
