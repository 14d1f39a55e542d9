import { Pointer } from './pointer';

/** Adds `term` to `totals[index]`. A `v128` has four 32-bit floats. */
function addTerm<Sum>(totals: Pointer<Sum>, index: i32, term: Sum): void {
  const address = totals.getAddress(index);
  if (isVector<Sum>()) v128.store(address, f32x4.add(v128.load(address), changetype<v128>(term)));
  else store<Sum>(address, add<Sum>(load<Sum>(address), term));
}

function getTerm<Sum, Terms>(terms: Terms, position: i32): Sum {
  return isReference<Terms>() ? changetype<Pointer<Sum>>(terms)[position] : changetype<Sum>(terms);
}

/**
 * Adds a term to the total at each of `count` `indices`. `Terms` is `Pointer<Sum>` for an array of terms, or `Sum` for
 * a constant; each is compiled separately.
 */
export function addTerms<Sum, Terms>(totals: Pointer<Sum>, indices: Pointer<i32>, count: i32, terms: Terms): void {
  let position = 0;
  for (
    let input = indices.getAddress(0), end = indices.getAddress(count & -8);
    input < end;
    input += 32, position += 8
  ) {
    const a = load<i32>(input);
    const b = load<i32>(input, 4);
    const c = load<i32>(input, 8);
    const d = load<i32>(input, 12);
    const e = load<i32>(input, 16);
    const f = load<i32>(input, 20);
    const g = load<i32>(input, 24);
    const h = load<i32>(input, 28);
    addTerm<Sum>(totals, a, getTerm<Sum, Terms>(terms, position));
    addTerm<Sum>(totals, b, getTerm<Sum, Terms>(terms, position + 1));
    addTerm<Sum>(totals, c, getTerm<Sum, Terms>(terms, position + 2));
    addTerm<Sum>(totals, d, getTerm<Sum, Terms>(terms, position + 3));
    addTerm<Sum>(totals, e, getTerm<Sum, Terms>(terms, position + 4));
    addTerm<Sum>(totals, f, getTerm<Sum, Terms>(terms, position + 5));
    addTerm<Sum>(totals, g, getTerm<Sum, Terms>(terms, position + 6));
    addTerm<Sum>(totals, h, getTerm<Sum, Terms>(terms, position + 7));
  }
  for (; position < count; position++) addTerm<Sum>(totals, indices[position], getTerm<Sum, Terms>(terms, position));
}
