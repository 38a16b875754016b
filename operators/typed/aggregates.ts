import { type Aggregate, count, max, min, sum } from "../aggregates/aggregates.ts";

/** An aggregate of one field's cells that are not null or, with no field, of all rows. */
export interface FieldAggregate extends Omit<Aggregate<never, unknown>, "of"> {
  /** The field that it reads. */
  readonly field?: number;
}

function onField({ add, result }: Aggregate<never, unknown>, field?: number): FieldAggregate {
  return { field, add, result };
}

/** The number of rows or, with `field`, of those in which it is not null. */
export function countOf(field?: number): FieldAggregate {
  return onField(count(), field);
}

/** The exact sum of a field. */
export function sumOf(field: number): FieldAggregate {
  return onField(sum(Number), field);
}

/** The least cell of a field. */
export function minOf(field: number): FieldAggregate {
  return onField(min(Number), field);
}

/** The greatest cell of a field. */
export function maxOf(field: number): FieldAggregate {
  return onField(max(Number), field);
}
