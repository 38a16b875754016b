/** Test support: expressions by topic. `<name>` is a column of samples, and `«a b»` each of those, with `·` for a space. */

import fc from "fast-check";

const NUMBER = "«<int2> <int4> <int8> <float4> <float8> <numeric> <money> <wide>»";
const EXACT = "«<int4> <int8> <numeric> <money> <wide>»";
const STRING = "«<text> <varchar> <char> <bpchar>»";
const STAMP = "«<date> <timestamp> <timestamptz>»";
const JSON = "«<json> <jsonb>»";
const COMPARE = "«= <> < <= > >=»";
const VALUE =
  "«<bool> <int2> <int4> <int8> <float4> <float8> <numeric> <money> <text> <varchar> <char> <uuid> " +
  "<bytea> <date> <time> <timestamp> <timestamptz> <interval> <json> <jsonb> <mood> <ints> <prices> <texts>»";
const TYPE =
  "«bool int2 int4 int8 float4 float8 numeric numeric(5,2) numeric(20,0) numeric(30,8) text varchar(2) char(3) " +
  "uuid bytea date time time(1) timestamp timestamp(0) timestamptz(3) interval interval(1) json jsonb mood int8[] text[] numeric(4,1)[]»";

function expand(template: string): string[] {
  const choice = /«(.*?)»/.exec(template);
  if (choice === null) return [template];
  return choice[1].split(" ").flatMap((option) =>
    expand(template.replace(choice[0], () => option.replaceAll("·", " ")))
  );
}

const lines = (text: string) => text.trim().split(/\s*\n\s*/).flatMap(expand);

/** Trees that mix types, guards and failures. Each has a column, so PostgreSQL folds none away. */
function generated(count: number): string[] {
  const form = (template: string, ...parts: fc.Arbitrary<string>[]) =>
    fc.tuple(fc.constantFrom(...expand(template)), ...parts).map(([text, ...args]) =>
      `(${text.replace(/#/g, () => args.shift()!)})`
    );
  const tree = (leaves: string, ...forms: fc.Arbitrary<string>[]) =>
    fc.oneof(
      { maxDepth: 3, depthIdentifier: "expression" },
      fc.constantFrom(...expand(leaves)),
      ...forms,
    );
  const { number, test, text } = fc.letrec<Record<string, string>>((tie) => {
    const [n, b, t] = [tie("number"), tie("test"), tie("text")];
    return {
      number: tree(
        "«<small> <small> <int4> <int8> <money> <wide> <modest>»",
        form("# «+ - * / %» #", n, n),
        form("«#·*·1.5 1·-·# -# abs(#) #::int4 #::numeric(8,3) round(#::numeric,1) #/3»", n),
        form("«coalesce nullif greatest»(#, #)", n, n),
        form("CASE WHEN # THEN # ELSE # END", b, n, n),
        form("length(#)", t),
      ),
      test: tree(
        "<bool>",
        form(`# ${COMPARE} #`, n, n),
        form("# «= < LIKE» #", t, t.map((pattern) => `rtrim(${pattern}, '\\')`)),
        form("# «AND OR» #", b, b),
        form("«NOT·# #·IS·NOT·TRUE»", b),
        form("# «IS·NULL IN·(1,2.5,NULL) BETWEEN·0·AND·2»", n),
      ),
      text: tree(
        "«<text> <char> <varchar>»",
        form("# || #", t, fc.oneof(t, n)),
        form("«coalesce(#,#) replace(#,#,'x')»", t, t),
        form("substr(#, 2, <small>)", t),
        form("CASE WHEN # THEN # END", b, t),
      ),
    };
  });
  return fc.sample(fc.oneof(number, test, text).filter((sql) => sql.length > 30), {
    numRuns: count,
    seed: 1,
  });
}

/** Patterns whose matches are hard to choose among, with what each replaces in some text. */
function replacements(count: number): string[] {
  const { pattern } = fc.letrec<Record<string, string>>((tie) => ({
    pattern: fc.array(tie("branch"), { minLength: 1, maxLength: 2 }).map((branches) =>
      branches.join("|")
    ),
    branch: fc.array(
      fc.oneof({ arbitrary: tie("piece"), weight: 9 }, fc.constantFrom("^", "$", "\\y", "(?=b)")),
      { minLength: 1, maxLength: 3 },
    ).map((pieces) => pieces.join("")),
    piece: fc.tuple(
      fc.oneof(
        { maxDepth: 2 },
        fc.constantFrom("a", "b", ".", "[bc]"),
        tie("pattern").map((inner) => `(${inner})`),
      ),
      fc.constantFrom("", "", "", "*", "+", "?", "{2}", "{1,2}", "*?", "+?"),
    ).map((parts) => parts.join("")),
  }));
  return fc.sample(fc.noBias(pattern), { numRuns: count, seed: 1 }).map((regex) =>
    `regexp_replace(<letters>, '${regex}', '[\\&]', 'g')`
  );
}

export const TOPICS: Record<string, string[]> = {
  generated: generated(600),
  "generated patterns": replacements(400),
  arithmetic: lines(`
    ${NUMBER} «+ - * / %» ${NUMBER}
    «- + @ ~ abs sign ceil floor round trunc»(${NUMBER})
    «<int2> <int4> <int8>» «& | # << >>» «<int2> <int4> <int8>»
    «gcd lcm mod div»(«<int4> <int8>», «<int4> <int8>»)
    «div mod»(«<numeric> <money>», «<numeric> <wide>»)
    «round trunc»(${EXACT}, «<small> 0 1 4 -2 NULL»)
    <money> * (1 - <money>) * (1 + <wide>) / «7.0 <int4>»
    (<int4> + <int4>) * <int8> - <small> / <small>
    «scale min_scale trim_scale»(${EXACT})
    «to_hex to_bin to_oct»(«<int4> <int8>»)
    factorial(<small>)
    width_bucket(«<modest> <float8>», <modest>, <modest>, <small>)`),
  powers: lines(`
    «sqrt ln log»(«<numeric> <modest> <money> <wide>»)
    exp(<modest>)
    «log power»(<modest>, <modest>)
    «<numeric> <money>» ^ <small>
    «sqrt cbrt exp ln log sin cos tan cot asin acos atan sinh cosh tanh asinh acosh atanh degrees radians»(<float8>)::numeric::float4
    «power atan2»(<float8>, <float8>)::numeric::float4
    <small> ^ <small>
    pi()`),
  comparisons: lines(`
    ${NUMBER} «= < >=» ${NUMBER}
    «<money> <int4> <numeric>» ${COMPARE} «<numeric> <money> 1.005 '1.01' -0.5»
    ${STRING} «= <> < >=» ${STRING}
    ${STRING} «= <> <» «'a' 'ab' <text>||''»
    ${STAMP} «= <» ${STAMP}
    ${
    "bool uuid bytea time interval jsonb mood ints decimals prices texts".split(" ").map((name) =>
      `<${name}> ${COMPARE} <${name}>`
    ).join("\n")
  }
    <prices> = <decimals>
    (<small>, <text>) ${COMPARE} (<small>, «<text> 'a'»)
    (<small>, <date>) IN ((1, '1970-01-01'), (2, NULL))
    ${EXACT} IS «DISTINCT NOT·DISTINCT» FROM ${EXACT}
    ${NUMBER} «IN NOT·IN» («1,2.5 0,NULL '1',-1 <int4>,1,0 1»)
    ${STRING} IN ('a', 'ab ', 'abc')
    ${EXACT} «= <> <» «ANY ALL» («<ints> <decimals> <prices> '{1,2}' NULL»)
    <text> «LIKE = >» «ANY ALL» («<texts> ARRAY['a%','_']»)
    ${EXACT} «BETWEEN BETWEEN·SYMMETRIC» <small> AND <modest>
    <text> < <text> COLLATE «"C" "unicode"»`),
  logic: lines(`
    <bool> «AND OR» <bool> «AND OR» NOT <bool>
    <bool> IS «TRUE FALSE UNKNOWN NOT·TRUE NOT·UNKNOWN NULL NOT·NULL»
    ROW(<bool>, <bool>) IS «NULL NOT·NULL»
    <bool> «AND OR» 1 / <small> > 0
    CASE WHEN <bool> THEN 1 / <small> WHEN 1 / <small> = 1 THEN <money> «END ELSE·<int8>·END»
    CASE <small> WHEN 1 THEN 'a' WHEN 2 THEN ${STRING} END
    coalesce(<small>, 1 / <small>, 3)
    «coalesce greatest least nullif»(${NUMBER}, ${NUMBER})
    «coalesce greatest nullif»(${STRING}, «<text> <char> <varchar> 'a'»)
    «coalesce least nullif»(${STAMP}, ${STAMP})`),
  resolution: lines(`
    ${VALUE} «= + - * || @>» ${VALUE}
    ${VALUE} «= + - || ->» «'1' NULL»
    «'1' NULL» «= + - * ||» ${VALUE}
    «coalesce»(${VALUE}, ${VALUE})
    «abs round length lower sqrt to_json to_jsonb concat cardinality»(«'1' NULL»)
    «abs round length lower to_json to_jsonb concat cardinality»(${VALUE})
    '1' «= + || <» '2'`),
  casts: lines(`
    ${VALUE}::${TYPE}
    <wide>::${TYPE}
    <integerText>::«int2 int4 int8 numeric»
    <numberText>::«numeric numeric(5,2) float4 float8»
    <boolText>::bool
    <momentText>::«date time timestamp timestamptz»
    <intervalText>::interval
    <interval>::interval «year month day hour minute second(1)»
    interval '«90 1.5 -3»' «year month day hour minute second»
    <arrayText>::«int4[] text[]»
    <jsonText>::«json jsonb»
    <bytesText>::bytea
    <uuidText>::uuid
    ROW(<text>, <money>, <ints>)::text`),
  text: lines(`
    «length octet_length bit_length lower upper initcap reverse ascii md5 btrim ltrim rtrim quote_literal quote_nullable normalize»(${STRING})
    «lower upper»(<text> COLLATE «"C" "unicode"»)
    «left right substr repeat lpad rpad»(<text>, <small>)
    substring(«<text> <bytea>» FROM <small> FOR <small>)
    overlay(<text> PLACING <text> FROM <small> «· FOR·<small>»)
    «lpad rpad»(<text>, <small>, <text>)
    «strpos starts_with btrim ltrim rtrim string_to_array concat concat_ws»(<text>, <text>)
    position(<text> IN <text>)
    trim(«LEADING BOTH» <text> FROM <text>)
    «replace translate string_to_array concat_ws»(<text>, <text>, <text>)
    split_part(<text>, «<text> ','», <small>)
    chr(<int4>)
    format('«%s-%L %2$s%1$s%s%% %5s|%-4s| %s%s%s %d»', <text>, <money>)
    «num_nulls num_nonnulls»(<bool>, <text>)
    encode(<bytea>, '«hex base64 escape x»')
    decode(<bytesText>, '«hex base64 escape»')
    md5(repeat(<text>, 20))
    encode(convert_to(repeat(<text>, 19), 'UTF8'), 'base64')
    convert_from(<bytea>, 'UTF8')
    get_byte(<bytea>, <small>)`),
  patterns: lines(`
    ${STRING} «LIKE ILIKE NOT·LIKE» «<like> 'a%' 'a' '%b'»
    <text> LIKE <like> ESCAPE '«a % ab \\»'
    <text> LIKE <like> ESCAPE ''
    <text> SIMILAR TO <similar>
    «<text> <char>» «~ ~* !~» <regex>
    «substring regexp_match regexp_split_to_array regexp_count regexp_substr regexp_instr»(<text>, <regex>)
    regexp_replace(<text>, <regex>, '«- <\\1|\\&>»', <flags>)
    «regexp_like regexp_match»(<text>, <regex>, <flags>)
    regexp_substr(<text>, <regex>, <small>, <small>)`),
  dates: lines(`
    «<date> <timestamp> <timestamptz> <time> <interval>» «+ -» «<interval> <date> <timestamp> <time> <int4>»
    <interval> «* /» «<small> <modest>»
    «- justify_days justify_hours justify_interval»(<interval>)
    age(${STAMP}, <timestamp>)
    «date_part date_trunc pg_catalog.extract»(<unit>, «<date> <time> <timestamp> <timestamptz> <interval>»)
    extract(«year epoch second dow» FROM ${STAMP}) «+ *» <money>
    date_trunc('«day month hour»', <timestamptz>, <zone>)
    date_bin(<interval>, <timestamp>, <timestamp>)
    ${STAMP} AT TIME ZONE <zone>
    isfinite(${STAMP})
    (<time>, <time>) OVERLAPS (<time>, <time>)
    (<date>, <date>) OVERLAPS (<date>, <date>)
    make_date(«<small> 2024», <small>, <small>)
    make_time(<small>, <small>, <modest>)
    make_timestamp(2024, <small>, 30, <small>, 1, 2.5)
    make_interval(<small>, <small>, <small>, <small>, <small>, <small>, 1.5)
    to_timestamp(<float8>)
    make_interval(«days=><small> 1,secs=>1.5,months=><small> day=>1 days=>1,days=>2 days=>1,2»)
    to_char(«<time> greatest(<interval>,'2000·years') <time>-'00:00'::time+'2·days·30:00'», 'MM DD HH24:MI:SS.MS FMHH am')
    to_char(${STAMP}, <template>)
    to_char(«<small> <money> <modest>», <digits>)
    «to_date to_timestamp»(to_char(<timestamp>, 'YYYY-MM-DD HH24:MI:SS.MS'), '«YYYY-MM-DD/HH24:MI:SS.MS YYYY-DD-MM YYYY-MM»')
    to_timestamp('«05.Dec.2000.3PM 31.feb.99.12am 1.x.1»', 'DD.Mon.YYYY.HHAM')
    to_date('«20240131 2024013 20241301»', 'YYYYMMDD')`),
  json: lines(`
    ${JSON} «-> ->>» «<key> <small>»
    ${JSON} «#> #>>» <path>
    (<jsonb>)[<key>][<small>]
    «json_typeof json_array_length json_strip_nulls»(<json>)
    «jsonb_typeof jsonb_array_length jsonb_strip_nulls jsonb_pretty»(<jsonb>)
    «jsonb_extract_path jsonb_extract_path_text»(<jsonb>, <key>, <key>)
    <jsonb> «@> <@ ||» <jsonb>
    <jsonb> «? -» <key>
    <jsonb> - <small>
    <jsonb> «?| ?& - #-» <path>
    «jsonb_set jsonb_insert»(<jsonb>, <path>, '9', <bool>)
    «json_build_object jsonb_build_object»(«<key> <money> 'z'», <json>, 'k', «<timestamptz> <prices> <float8>»)
    «json_build_array jsonb_build_array»(<text>, <jsonb>, 1)
    «json_build_array jsonb_build_object»()
    «row_to_json to_jsonb»(ROW(<text>, <ints>, ROW(<date>)))`),
  arrays: lines(`
    «<ints> <prices>» «|| @> <@ &&» «<ints> <decimals> <prices> '{1}'»
    «array_append array_remove array_position array_positions»(«<ints> <decimals> <prices>», «<small> <modest> 1»)
    array_prepend(<text>, <texts>)
    array_replace(<ints>, <small>, <small>)
    «array_length array_lower array_upper trim_array»(<ints>, <small>)
    «array_ndims array_dims array_reverse array_sort»(«<ints> <texts>»)
    array_to_string(«<prices> <texts>», «<key> <key>,<key>»)
    (<ints>)[«<small> <small>:<small> :<small> <small>:»]
    ARRAY[${EXACT}, «<money> NULL '1'»]
    ARRAY[<text>, 1]::«text[] int4[]»
    ARRAY[]::int4[]
    «enum_range enum_first enum_last»(<mood>)`),
};
