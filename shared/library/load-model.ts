import { InputError, quote } from '../domain/errors.ts';
import { Model } from './model.ts';
import { decodeModel } from './saved-model.ts';

/**
 * Loads a saved model, which returns the same results as the original and never trains again.
 *
 * @param bytes The result of {@link Model.serialize}, or the contents of a file written by `alsoliked train`.
 * @throws {@link InputError} if `bytes` is corrupt, truncated, not a saved model, or in a newer format.
 * @example
 * const model = loadModel(await readFile('shop.model'));
 * model.recommend('u3', { n: 5 });
 */
export function loadModel(bytes: Uint8Array | ArrayBuffer): Model {
  const view = bytes instanceof ArrayBuffer ? new Uint8Array(bytes) : bytes;
  if (!ArrayBuffer.isView(view)) {
    throw new InputError(`bytes must be a Uint8Array or an ArrayBuffer, not ${quote(bytes)}`, 'bytes');
  }
  return new Model(decodeModel(view));
}
