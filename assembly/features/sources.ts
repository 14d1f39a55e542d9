import { importArray, Pointer } from '../pointer';

/** The lists and the weights of a history item, as `FeatureKernel.loadSources` writes them. */
@unmanaged
export class Source {
  /** The length of the `edges` list. */
  length: i32;
  /** The number of leading edges that the request reads. */
  edgeCount: i32;
  contentLength: i32;
  targets: Pointer<i32>;
  scores: Pointer<f32>;
  contentTargets: Pointer<i32>;
  contentScores: Pointer<f32>;
  codes: Pointer<u8>;
  retrievalWeight: f32;

  /** By `WEIGHTING`. */
  @inline
  get weights(): Pointer<f32> {
    return changetype<Pointer<f32>>(changetype<usize>(this) + offsetof<Source>());
  }
}

/** The number of 32-bit values from one source to the next. */
declare const SOURCE_STRIDE: i32;
const sources = importArray<i32>('sources');

export function getSource(index: i32): Source {
  return changetype<Source>(sources.getAddress(index * SOURCE_STRIDE));
}
