/** Test support: awkward values. Each list has its type first, and then the text of each value. */

const words = (text: string) => text.split(" ");
const phrases = (text: string) => text.split(/\s*\|\s*/);
const raw = String.raw;

const MOMENTS = phrases(`1970-01-01 | 2024-02-29 23:59:59.999999 | 2023-01-31 12:30:00.5 |
  1969-12-31 23:59:59.25 | 2021-01-03 04:05:06 | 0001-01-01 00:00:00.000001 | 0044-03-15 11:00 BC |
  9999-12-31 23:59:59.5 | 2000-01-01 | 2024-03-31 01:30 | 2024-10-27 02:30 | infinity | -infinity`);
const DOCUMENTS = phrases(
  raw`null | true | 1 | 1.0 | -2.5e1 | "a" | "é\n\"" | [] | {} | [1, "a", null] |
  [[1, 2], {"a": 1}] | {"a": 1, "b": null} | {"bb":{"c":[1,2.50,{"d":null}]},"a":"x","a":"y"} |
  {"b": {"a": [true]}, "é": 1, "1": 2} | [1.00] | ["a", "b"] | {"a": {}} | [ 1 , [ ] ]`,
);

// deno-fmt-ignore
export const SAMPLES: Record<string, string[]> = {
  bool: ["bool", "t", "f"],
  int2: words("int2 0 1 -1 7 32767 -32768 200"),
  int4: words("int4 0 1 -1 2 3 -7 100 2147483647 -2147483648 46341"),
  small: words("int4 0 1 -1 2 3 -3 5 12"),
  int8: words("int8 0 1 -1 -5 3037000500 9007199254740991 9007199254740992 -9007199254740993 9223372036854775807 -9223372036854775808"),
  float4: words("float4 0 1.5 -2.5 0.1 1234567 3e38 1e-40 16777216 NaN Infinity -Infinity"),
  float8: words("float8 0 1 -1 0.5 2.5 -3.5 0.1 1e15 123456789.125 1e308 5e-324 1e-5 NaN Infinity -Infinity"),
  numeric: words("numeric 0 0.00 1 1.0 -1 2.5 -0.5 0.001 10000 9999.995 123456789012345678901234.5 1.005 0.99 -3 7e-25 NaN Infinity -Infinity"),
  modest: words("numeric 0 1 1.00 -2 2 0.5 0.999 1.0003 3.14159 10 -0.25 123.456 0.00001 77 NaN Infinity"),
  money: words("numeric(15,2) 0 1 -1 2.5 0.05 -0.5 1.01 9999999999999.99 -12345.67 NaN"),
  wide: words("numeric(30,6) 0 1 -2.5 0.000001 1.005 9007199254.740991 9007199254.740993 -999999999999999999999999.999999"),
  text: ["text", "", "a", "A", "abc", "ab ", " b a", "héllo wörld", "a,b,,c", ",", "😀x\uffff", "\uffff", "it's \\", "ΣΑΣ 1x"],
  varchar: ["varchar(5)", "", "a", "ab ", "abc", "😀😀😀😀😀"],
  char: ["char(4)", "", "a", "ab", "abc", "a b", "😀"],
  bpchar: ["bpchar", "", "a", "a  ", "ab", "a\t"],
  uuid: words("uuid a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11 00000000-0000-0000-0000-000000000000"),
  bytea: words(raw`bytea \x \x00 \x61 \x6162ff5c \xc3a9`),
  date: phrases("date | 1970-01-01 | 2024-02-29 | 2023-01-31 | 2021-01-03 | 0001-01-01 | 0101-12-31 BC | 9999-12-31 | 2000-12-31 | infinity | -infinity"),
  time: words("time 00:00 12:30:45.5 23:59:59.999999 24:00 01:02:03"),
  timestamp: ["timestamp", ...MOMENTS],
  timestamptz: ["timestamptz", ...MOMENTS],
  interval: phrases("interval | 0 | 1 day | 24:00 | 1 mon | 30 days | -1 year -2 mons | 1 year 5 mons -3 days 04:05:06.789 | -00:00:00.000001 | 100:30:00 | 1 mon -1 sec | -45 days 1 hour | 1234 years"),
  json: ["json", ...DOCUMENTS, " [1] "],
  jsonb: ["jsonb", ...DOCUMENTS],
  mood: words("mood sad ok happy"),
  ints: words("int4[] {} {1} {1,2,3} {3,NULL,1} {NULL} {1,1,2}"),
  decimals: words("numeric[] {} {1.0} {1,2.50} {NULL,1.00}"),
  prices: words("numeric(5,2)[] {} {1} {1,2.5} {NULL,0.05}"),
  texts: ["text[]", "{}", "{a}", "{a,b}", "{b,NULL}", raw`{"","a b","NULL","\"\\"}`],
  path: words("text[] {} {a} {0} {-1} {5} {-9} {bb,c,1} {bb,c,-1,d} {b,a,0} {1,a} {a,x} {x,y} {NULL}"),
  letters: ["text", "", "a", "abab", "aabbc cab", "bcab😀aaab", "ba cc"],
  key: words("text a b bb é 0 1 x"),
  like: words(raw`text % _ a% %c %b% a_c _% %_ a%b%c __ abc %% a\%  %\\ 😀% _x_ %Ö% ab_ ab%`),
  similar: words(raw`text abc a% (a|b)% _+ [a-c]* a.c %(l){2}% [^a]% a\%  %[[:digit:]]_ (a`),
  regex: words(raw`text a ^a c$ a|ab (a|ab)(c|bc)? \w+ \s+ ^\s+|\s+$ [[:alpha:]]+ (.)\1 l*  (a)(x)? , .*?b (.*?),(.*) \mw \y [^a-c] a{1,2} ( [ a** \d (?i)A []a] [a\-] a?(ab)? (?<=a)b o(?=\s) \. . x{ \q`),
  flags: ["text", "", "g", "i", "gi", "n", "z"],
  unit: words("text year month day hour minute second milliseconds microseconds week quarter decade century millennium dow isodow doy isoyear epoch YEARS timezone nonsense"),
  zone: words("text UTC Europe/Oslo America/New_York asia/kolkata PST +02 UTC-5:30 Mars/Base"),
  template: phrases(`text | YYYY-MM-DD | HH24:MI:SS.MS US | FMMonth FMDDth, YY | Day DY dy Mon MONTH | HH12:MI am PM | IYYY-"W"IW-ID Q | DDD D WW W BC | YYYY-MM-DD"T"HH24:MI:SSOF TZ | yyyymmdd FMHH`),
  digits: words("text 999 990.00 FM999,999.00 FM990.99 FM999.99 9,999.9 0000 FM0000 $999.99 FM$9,990.00 99.9% 9G999D99"),
  integerText: ["text", " 12 ", "+1", "-0", "1_000", "0x1F", "0b11", "1.0", "", "1e3", "99999999999", "_1", "1__0", "32768"],
  numberText: ["text", "1.", ".5", ".", "1e3", "1.50E-3", " -1.5 ", "1_0.0_1", "nan", "-inf", "+Infinity", "1e", "1e400", "1e-400", "abc", "-0.0", "1e+2", "", "999.995"],
  boolText: ["text", "t", "TRUE", " yes ", "on", "o", "of", "n", "0", "1", "2", "tr", "truex", ""],
  momentText: phrases(`text | 2024-01-02 | 2024-1-2 3:4 | 2024-01-02T03:04:05Z | 2024-01-02T03:04:05.1234565+02:00 | 2024-01-02 03:04:05-0830 |
    2023-02-29 | 2024-13-01 | 20240102 | 1/8/1999 | 1/8/99 | Jan 8, 1999 | 8 January 1999 4:05 PM | 1999-Jan-08 | 08-Jan-1999 | epoch | 2024/01/02 |
    2024-06-01 12:00 Europe/Oslo | 2024-06-01 12:00 PST | 2024-01-02 24:00 | 2024-01-02 25:00 | 2024-01-02 23:59:60 | 0000-01-01 | 12:00 am | nonsense |
    Mon, 01 Jan 2024 10:00:00 GMT | 2024-01-02 10:00+16 | 5874898-01-01 | 294277-01-01 | 4714-11-23 BC | 2024-01 | 2024 | 2024-01-02 10:00 UTC | 18/1/1999 | -infinity`),
  intervalText: phrases(`text | 1 | 1.5 days | 1.5 months | 1.55 years | 2 weeks | 1-2 | -1-2 3 4:05:06 | 1 day 2 hours ago | @ 3 mins | 1h30m | 1d 2s | 10:20 | 10:20.5 |
    P1Y2M3DT4H5M6.5S | PT36H | P1.5W | P-1D | 1 day 1 day | day | 1 fortnight | 1:70 | 1-12 | - 5 days | 3000000000 days | 100 ms 5 us | 1 decade 1 century | 0.0000005 s | 1 2 | +1 day -1:00`),
  arrayText: ["text", "{}", " { 1 , 2 } ", "{1,}", "{,}", "1,2", "{null,\"null\"}", "{\"1\"}", "{a b,c\\,d}", "{1", "{\"a\"b}", "{ }", "{1}x"],
  jsonText: ["text", "", "{a:1}", "[1,]", "01", "1e2", "-0", "\"\\u00e9\\/\"", "\"\\ud83d\\ude00\"", "\"\\u0000\"", " {\"a\" : [ ] } ", "nul", "1 2", "\"\t\""],
  bytesText: ["text", "\\x0A ff", "\\x0", "\\xgg", "é\\\\\\001", "\\9", "YQ==", "YQ", "6162"],
  uuidText: words("text A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11 {a0eebc999c0b4ef8bb6d6bb9bd380a11} a0ee-bc99-9c0b-4ef8-bb6d-6bb9-bd38-0a11 a0eebc99 x"),
};
