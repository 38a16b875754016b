import { plans } from "./_schema.ts";

Deno.test("a date is compared with a constant timestamp as a date", () => {
  for (
    const [written, planned] of [
      ["day < DATE '2024-01-31' + INTERVAL '1 month'", "days.day < '2024-02-29'"],
      ["day < TIMESTAMP '1960-01-05 12:00'", "days.day < '1960-01-06'"],
      ["day <= TIMESTAMPTZ '1960-01-05 12:00'", "days.day <= '1960-01-05'"],
      ["TIMESTAMP '2024-01-05 12:00' <= day", "'2024-01-06' <= days.day"],
      ["day = TIMESTAMP '2024-01-05'", "days.day = '2024-01-05'"],
      [
        "day = TIMESTAMP '2024-01-05 12:00'",
        "days.day::timestamp without time zone = '2024-01-05 12:00:00'",
      ],
    ]
  ) plans(`SELECT 1 FROM days WHERE ${written}`, [`Filter ${planned}`, "  Scan days: days.day"]);
});
