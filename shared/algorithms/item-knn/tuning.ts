export interface Accuracy {
  recall: number;
  ndcg: number;
}

/** A history item counts strength^`strength` / ((1 + newer items)^`order` · (1 + days before the newest)^`age`). */
export interface Profile {
  strength: number;
  order: number;
  age: number;
}

/** A summary of what `measure: auto` chose, and on which data. It is stored in the control row. */
export interface Tuning {
  /** A human-readable summary. */
  description: string;
  /** Liked (user, item) pairs in the data that it was chosen on. */
  pairs: number;
  /** The time of the newest of them. */
  newest?: number;
  /** A hash of the settings, and of the kinds of data, that bear on the choice. */
  basis: number;
  /** Only in a model of format 1, whose lists are sums of its `rank` rows. */
  profile?: Profile;
  /** Only in a model of format 1: how its `rank` rows were computed. `status` reports both as they are. */
  weighting?: object;
  blend?: object;
  /** Accuracy on a held-out part of the training data. Absent when there was too little data to choose. */
  validation?: Accuracy & { users: number; k: number; popular: Accuracy };
}
