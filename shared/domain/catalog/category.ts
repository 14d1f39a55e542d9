const SEPARATOR = '>';

/** Returns the names of the path's levels. */
export function splitCategory(category: string): string[] {
  return category.split(SEPARATOR).map((segment) => segment.trim());
}

/** Returns the path's segments, each between separators: `A > B` gives `>A>B>`. Substrings then match whole segments. */
export function toCategoryKey(category: string): string {
  return `${SEPARATOR}${splitCategory(category).join(SEPARATOR)}${SEPARATOR}`;
}

/** Tests for a category whose path contains `query`: a full path, a prefix, or the name of one level. */
export function createCategoryMatcher(query: string): (category: string) => boolean {
  const queryKey = toCategoryKey(query);
  const resultByCategory = new Map<string, boolean>();
  const matchKey = (category: string): boolean => toCategoryKey(category).includes(queryKey);
  return (category) => resultByCategory.getOrInsertComputed(category, matchKey);
}

/** Returns the distinct keys of `categories`, less those that are an ancestor of another. */
export function getLeafCategoryKeys(categories: string[]): string[] {
  // In sorted order, a descendant directly follows its ancestor.
  const keys = [...new Set(categories.map(toCategoryKey))].sort();
  return keys.filter((key, index) => !keys[index + 1]?.startsWith(key));
}
