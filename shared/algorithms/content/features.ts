import type { Catalog } from '../../domain/catalog/catalog.ts';
import type { Item } from '../../domain/catalog/item.ts';
import { type CsrMatrix, computeKeyOffsets } from '../../math/csr-matrix.ts';
import { parseQuantity, SoftBinner } from './numbers.ts';
import { getCategoryTerms, getValueTerms, tokenize } from './terms.ts';

/** Categories are curated to group similar items, so they outweigh title words. */
const CATEGORY_WEIGHT = 1.5;
/** Dampens the IDF, which a cosine squares, so that one rare common term does not dominate. */
const IDF_EXPONENT = 0.75;

/** The result of `buildContentFeatures`. */
export interface FeatureMatrix extends CsrMatrix {
  values: Float64Array;
}

/** The titles, the categories or one attribute. */
class Field {
  /** Feature indices, keyed by text for terms and by number for bins. */
  readonly features = new Map<string | number, number>();
  readonly binner = new SoftBinner();
  /** The sum of the current item's squared term weights in this field. */
  squaredNorm = 0;
  readonly weight: number;

  constructor(weight: number) {
    this.weight = weight;
  }
}

class FeatureCounter {
  readonly fieldByFeature: Field[] = [];
  readonly columnIndices: number[] = [];
  readonly values: number[] = [];
  private readonly title = new Field(1);
  private readonly categories = new Field(CATEGORY_WEIGHT);
  private readonly attributes = new Map<string, Field>();
  /** By feature, its last entry in `columnIndices`. */
  private readonly lastEntry: number[] = [];
  private rowStart = 0;

  observeNumbers(item: Item): void {
    this.forEachValue(item, (field, value) => {
      const quantity = parseQuantity(value);
      if (quantity !== undefined) field.binner.observe(quantity);
    });
  }

  /** Adds one row, with binary term frequency across the product's variants and length normalization per field. */
  addProduct(family: Item[]): void {
    const { columnIndices, values, fieldByFeature } = this;
    this.rowStart = columnIndices.length;
    for (const item of family) {
      for (const word of tokenize(item.title ?? '')) this.add(this.title, word);
      for (const category of item.categories ?? []) {
        for (const term of getCategoryTerms(category)) this.add(this.categories, term);
      }
      this.forEachValue(item, (field, element) => {
        const quantity = parseQuantity(element);
        if (quantity === undefined) for (const term of getValueTerms(String(element))) this.add(field, term);
        else field.binner.assignBins(quantity, (bin, termWeight) => this.add(field, bin, termWeight));
      });
    }
    for (let entry = this.rowStart; entry < columnIndices.length; entry++) {
      values[entry] *=
        fieldByFeature[columnIndices[entry]].weight /
        Math.sqrt(Math.sqrt(fieldByFeature[columnIndices[entry]].squaredNorm));
    }
    for (let entry = this.rowStart; entry < columnIndices.length; entry++)
      fieldByFeature[columnIndices[entry]].squaredNorm = 0;
  }

  private forEachValue(
    { attributes = {} }: Item,
    visit: (field: Field, value: string | number | boolean) => void,
  ): void {
    for (const [name, value] of Object.entries(attributes)) {
      const field = this.attributes.get(name) ?? new Field(1);
      this.attributes.set(name, field);
      for (const element of Array.isArray(value) ? value : [value]) visit(field, element);
    }
  }

  private add(field: Field, term: string | number, termWeight = 1): void {
    let feature = field.features.get(term);
    if (feature === undefined) {
      feature = this.fieldByFeature.push(field) - 1;
      field.features.set(term, feature);
    } else if (this.lastEntry[feature] >= this.rowStart) return;
    this.lastEntry[feature] = this.columnIndices.push(feature) - 1;
    this.values.push(termWeight);
    field.squaredNorm += termWeight * termWeight;
  }
}

/**
 * Builds the item × feature TF-IDF matrix (Salton and Buckley, 1988), with L2-normalized rows. Columns are in ascending
 * order of document frequency.
 */
export function buildContentFeatures(items: readonly string[], catalog: Catalog): FeatureMatrix {
  const counter = new FeatureCounter();
  for (const id of items) for (const item of catalog.getFamily(id)) counter.observeNumbers(item);
  const rowOffsets = new Int32Array(items.length + 1);
  let describedCount = 0;
  items.forEach((id, row) => {
    counter.addProduct(catalog.getFamily(id));
    rowOffsets[row + 1] = counter.columnIndices.length;
    if (rowOffsets[row + 1] > rowOffsets[row]) describedCount++;
  });
  const columnIndices = new Int32Array(counter.columnIndices);
  const values = new Float64Array(counter.values);
  const documentFrequencies = new Int32Array(counter.fieldByFeature.length);
  for (const feature of columnIndices) documentFrequencies[feature]++;
  const idf = Float64Array.from(documentFrequencies, (count) => Math.log1p(describedCount / count) ** IDF_EXPONENT);
  const nextByFrequency = computeKeyOffsets(documentFrequencies, describedCount + 1);
  const columnByFeature = documentFrequencies.map((count) => nextByFrequency[count]++);

  const weightByColumn = new Float64Array(documentFrequencies.length);
  for (let row = 0; row < items.length; row++) {
    let squaredNorm = 0;
    for (let entry = rowOffsets[row]; entry < rowOffsets[row + 1]; entry++) {
      const weight = values[entry] * idf[columnIndices[entry]];
      columnIndices[entry] = columnByFeature[columnIndices[entry]];
      weightByColumn[columnIndices[entry]] = weight;
      squaredNorm += weight * weight;
    }
    columnIndices.subarray(rowOffsets[row], rowOffsets[row + 1]).sort();
    for (let entry = rowOffsets[row]; entry < rowOffsets[row + 1]; entry++)
      values[entry] = weightByColumn[columnIndices[entry]] / Math.sqrt(squaredNorm);
  }
  return { rowCount: items.length, columnCount: documentFrequencies.length, rowOffsets, columnIndices, values };
}
