import { Pointer } from './pointer';
import { roundUpToLanes } from './vectors';
import { channelCount } from './weight-codes';

/** The `DirectRow` of shared/algorithms/ranker/direct-edges.ts. Its arrays follow its fields. */
@unmanaged
export class DirectRow {
  popularityRank: i32;
  length: i32;
  /** The length of `headCosines`. */
  headSize: i32;

  @inline
  get targets(): Pointer<i32> {
    return changetype<Pointer<i32>>(changetype<usize>(this) + offsetof<DirectRow>());
  }

  @inline
  get cosines(): Pointer<f32> {
    return this.targets.viewFrom<f32>(this.length);
  }

  @inline
  get scores(): Pointer<f32> {
    return this.targets.viewFrom<f32>(2 * this.length);
  }

  @inline
  get codes(): Pointer<u8> {
    return this.targets.viewFrom<u8>(3 * this.length);
  }

  @inline
  get headCosines(): Pointer<u8> {
    return this.codes.viewFrom<u8>(channelCount * this.length);
  }

  get byteCount(): i32 {
    const end = this.headCosines.getAddress(this.headSize);
    return roundUpToLanes(i32(end - changetype<usize>(this)));
  }
}
