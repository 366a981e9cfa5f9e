/** Runs one statement, whose values are written ?1, ?2 and so on. */
export type Sql = <Row>(statement: string, ...values: unknown[]) => Promise<Row[]>;

/** `?first, ...` for as many values as there are. */
export function placeholders(values: readonly unknown[], first = 1): string {
  return values.map((_, index) => `?${first + index}`).join(", ");
}

/** `sql` must be one connection that nothing else is using. */
export async function inTransaction(sql: Sql, begin: string, work: (sql: Sql) => Promise<void>): Promise<void> {
  await sql(begin);
  try {
    await work(sql);
    await sql("COMMIT");
  } catch (error) {
    // Some failures roll back by themselves, and the first error is the one to report.
    await sql("ROLLBACK").catch(() => {});
    throw error;
  }
}
