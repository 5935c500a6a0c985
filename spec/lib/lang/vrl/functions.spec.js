import { readdirSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { FUNCTION_NAMES } from "../../../../lib/lang/vrl/functions/catalog.ts";
import { PROJECT } from "../../../support/command.js";
import { scratchFolder } from "../../../support/scratch.js";
import { cases, resultOf } from "./support.js";

const RESULTS = cases`
  [array([]), bool(true), float(1.0), int(1), object({}), string("s"), timestamp(%time)] ==> [[],true,1.0,1,{},"s","2023-11-14T22:13:20Z"]
  [is_array([]), is_boolean(0), is_float(1.0), is_integer(1.0), is_null(null), is_object([]), is_regex(r'a'), is_string(""), is_timestamp("")] ==> [true,false,true,false,true,false,true,true,false]
  [is_nullish(" "), is_nullish("-"), is_nullish(0), is_empty({}), is_empty(" ")] ==> [true,true,false,true,false]
  [to_int("-12"), to_int(-2.9), to_int(true), to_int(null), to_int("9223372036854775807")] ==> [-12,-2,1,0,9223372036854775807]
  [to_float("1e3"), to_float(2), to_bool("Yes"), to_bool("0"), to_bool(0.1)] ==> [1000.0,2.0,true,false,true]
  [to_string(2.0), to_string(0.0000001), to_string(to_float("1e21")), to_string(null)] ==> ["2","0.0000001","1000000000000000000000",""]
  tag_types_externally({"a": [1, null]}) ==> {"a":[{"integer":1},null]}
  [abs(-2), abs(-2.0), ceil(1.21, 1), floor(-1.5), round(-2.5), round(7), mod(-7, 3)] ==> [2,2.0,1.3,-2.0,-3.0,7,-1]
  [format_int(-255, 16), parse_int("0x1f"), parse_int("017"), parse_int("-zz", 36), parse_float(".5")] ==> ["-ff",31,15,-1295,0.5]
  [format_number(-1234567.899, 2, ",", "."), format_number(123, 1, grouping_separator: " ")] ==> ["-1.234.567,89","123.0"]
  haversine(0.0, 0.0, 0.0, 90.0) ==> {"bearing":90.0,"distance":10007.557221}
  [append([1], [[2]]), push([1], [2]), pop([1, 2]), unique([1, 1.0, 1, "1"]), includes([[1]], [1])] ==> [[1,[2]],[1,[2]],[1],[1,1.0,"1"],true]
  [length("é"), strlen("é😀"), slice("héllo", 3), slice([1, 2, 3], -2, 9), chunks("abcde", 2)] ==> [2,2,"llo",[2,3],["ab","cd","e"]]
  slice("é", 0, 1) + slice("é", 1) ==> "é"
  [zip([1, 2], [3]), zip([[1], [2], [3]]), join(["a", "b"], "-"), tally(["a", "b", "a"]), tally_value([1, 1, 2], 1)] ==> [[[1,3]],[[1,2,3]],"a-b",{"a":2,"b":1},2]
  o = {"b": {"c": 1}, "a": 2}; [keys(o), values(o), get(o, ["b", "c"]), set(o, ["a", 1], 0), remove(o, ["b", "c"], true)] ==> [["a","b"],[2,{"c":1}],1,{"a":[null,0],"b":{"c":1}},{"a":2}]
  .a = null; [exists(.a), exists(.b), del(.a), exists(.a)] ==> [true,false,null,false]
  . = {"id": 1, "x": {"y": [1, 2]}}; unnest(.x.y) ==> [{"id":1,"x":{"y":1}},{"id":1,"x":{"y":2}}]
  merge({"a": {"b": 1}}, {"a": {"c": 2}}, deep: true) ==> {"a":{"b":1,"c":2}}
  compact({"a": {"b": null}, "c": ["", "-", 0]}, nullish: true) ==> {"c":[0]}
  [flatten({"a": {"b": 1}, "k": {"c": 2}}, "_", ["k"]), flatten([[1, [2]]]), unflatten({"a.b": 1, "a.c.d": 2})] ==> [{"a_b":1,"k":{"c":2}},[1,2],{"a":{"b":1,"c":{"d":2}}}]
  [to_entries({"a": 1}), from_entries([{"Name": "a", "Value": 1}]), object_from_array([1, 2], ["a", null])] ==> [[{"key":"a","value":1}],{"a":1},{"a":1}]
  seen = ""; for_each({"b": 1, "a": 2}) -> |key, _| { seen = seen + key }; seen ==> "ab"
  filter([5, 6, 7]) -> |index, _| { index != 1 } ==> [5,7]
  map_keys({"a": [{"b": 1}]}, recursive: true) -> |key| { upcase(key) } ==> {"A":[{"B":1}]}
  map_values({"a": [1]}, recursive: true) -> |v| { if is_integer(v) { v + 1 } else { v } } ==> {"a":[2]}
  [downcase("ÉA"), strip_whitespace("\t a \n"), truncate("😀😀😀", 2, "…"), strip_ansi_escape_codes("\u{1b}[=3l\u{1b}]0;title\u{7}\u{1b}[31mred\u{1b}[0m")] ==> ["éa","a","😀😀…","red"]
  [contains("Ab", "aB", false), contains_all("abc", ["a", "x"]), starts_with("ab", "A"), ends_with("ab", "b")] ==> [true,false,false,true]
  [shannon_entropy("abab"), shannon_entropy("éé", "codepoint")] ==> [1.0,0.0]
  [basename("/a/b/"), basename("/"), dirname("/a/b"), split_path("/a/./b")] ==> ["b",null,"/a",["/","a","b"]]
  [camelcase("user-ID card"), pascalcase("a_b"), kebabcase("parseXMLFile"), screamingsnakecase("a-b_c", "kebab-case"), snakecase("ipV4Addr", excluded_boundaries: ["upper_digit"])] ==> ["userIdCard","AB","parse-xml-file","A_B_C","ip_v4_addr"]
  [match("a1", r'\d'), match_any("a", [r'b', r'a']), match_array(["a", 1], r'a', all: true), match("ab", to_regex("^a"))] ==> [true,true,false,true]
  [parse_regex("a=1", r'(?P<k>\w)=(\d)(?P<rest>x)?', true), parse_regex_all("a b", r'(?P<w>\w)')] ==> [{"0":"a=1","1":"a","2":"1","k":"a","rest":null},[{"w":"a"},{"w":"b"}]]
  [find("éab", "b"), find("éaba", r'a', 3), find("a", "x"), split("a,b,c", ",", 2), split("a1b", r'(\d)'), split("ab", "")] ==> [3,4,null,["a","b,c"],["a","b"],["","a","b",""]]
  [replace("a-b", r'(\w)-(?P<z>\w)', "$z$$$1$9"), replace("a.a", ".", "$1"), sieve("a!b??c", r'[a-z]', "1", "2")] ==> ["b$a","a$1a","a1b2c"]
  replace_with("a1b22", r'(\d)+') -> |m| { m.captures[0] + to_string(length(m.string)) } ==> "a11b22"
  [parse_json(s'{"a": 1.0}'), parse_json(s'{"a": {"b": "}"}, "c": 1}', max_depth: 1), is_json("[", "array"), is_json("1", "number")] ==> [{"a":1.0},{"a":"{\"b\": \"}\"}","c":1},false,true]
  encode_json({"b": [], "a": [1, ":,"]}, pretty: true) ==> "{\n  \"a\": [\n    1,\n    \":,\"\n  ],\n  \"b\": []\n}"
  [assert(true), assert_eq([1], [1]), is_timestamp(now()), get_hostname() != ""] ==> [true,true,true,true]
  t = t'2021-03-04T05:06:07.080Z'; [format_timestamp(t, "%+", "Asia/Tokyo"), format_timestamp(t, "%v %-H %S%.6f %3f %%")] ==> ["2021-03-04T14:06:07.080+09:00"," 4-Mar-2021 5 07.080000 080 %"]
  [parse_timestamp("2021-07-01 12:00:00", "%F %T%.f", "Europe/Paris"), parse_timestamp("1960-01-01 00:00:00.25 +0100", "%F %T%.f %z")] ==> ["2021-07-01T10:00:00Z","1959-12-31T23:00:00.250Z"]
  [from_unix_timestamp(-1, "milliseconds"), to_unix_timestamp(t'2021-01-01T00:00:00.000000001Z', "nanoseconds")] ==> ["1969-12-31T23:59:59.999Z",1609459200000000001]
  [parse_duration("1.005s", "ms"), parse_duration("1h 30m", "m"), parse_bytes("1.5 KiB", "B", "10"), parse_bytes("2MB", "kB", "10")] ==> [1005.0,90.0,1536.0,2000.0]
  [encode_base16("é"), decode_base16("C3A9"), encode_base64("ÿÿ", charset: "url_safe"), decode_base64("w78")] ==> ["c3a9","é","w7_Dvw==","ÿ"]
  [decode_gzip(encode_gzip("a")), decode_zlib(encode_zlib("b", 1)), encode_base16(slice(encode_gzip(""), 9, 10))] ==> ["a","b","ff"]
  [encode_base16(encode_charset("€", "latin1")), decode_charset(decode_base16("82a0"), "shift_jis"), decode_mime_q("Re: =?iso-8859-1?Q?caf=E9_x?=")] ==> ["80","あ","Re: café x"]
  [md5(""), sha1(""), slice(sha2("", "SHA-256"), 0, 8), slice(sha3("", "SHA3-256"), 0, 8)] ==> ["d41d8cd98f00b204e9800998ecf8427e","da39a3ee5e6b4b0d3255bfef95601890afd80709","e3b0c442","a7ffc6f8"]
  encode_base16(hmac("", "", "SHA1")) ==> "fbdb1d1b18aa6c08324b7d64b71fb76370690e1d"
  redact({"a": ["id 123-45-6789, 000-45-6789", 7]}, ["us_social_security_number", {"type": "pattern", "patterns": ["id"]}], {"type": "text", "replacement": "$&"}) ==> {"a":["$& $&, 000-45-6789",7]}
  [random_int(3, 4), floor(random_float(1.0, 2.0)), is_boolean(random_bool()), length(random_bytes(5)), slice(uuid_v4(), 14, 15), slice(uuid_v7(), 14, 15)] ==> [3,1.0,true,5,"4","7"]
  [is_ipv4("1.2.3"), is_ipv6("::1"), ip_aton("255.0.0.1"), ip_ntoa(4278190081), ip_ntop(ip_pton("2001:DB8:0:0:0:0:0:1"))] ==> [false,true,4278190081,"255.0.0.1","2001:db8::1"]
  [ip_cidr_contains(["::/0", "10.0.0.0/9"], "10.128.0.1"), ip_subnet("10.1.255.3", "/20"), ip_to_ipv6("1.2.3.4"), ipv6_to_ipv4("::ffff:102:304")] ==> [false,"10.1.240.0","::ffff:1.2.3.4","1.2.3.4"]
  parse_url("https://u@Example.org/a b?q=1+2#", true) ==> {"fragment":"","host":"example.org","password":"","path":"/a%20b","port":443,"query":{"q":"1 2"},"scheme":"https","username":"u"}
  [parse_query_string("?a=1&a=2&b"), encode_percent("é/ -", "PATH"), decode_percent("%C3%A9%zz+")] ==> [{"a":["1","2"],"b":""},"%C3%A9/%20-","é%zz+"]
  [encode_punycode("Bücher.example"), decode_punycode("xn--bcher-kva.1"), parse_etld("a.b.co.uk", 1)] ==> ["xn--bcher-kva.example","bücher.1",{"etld":"co.uk","etld_plus":"b.co.uk","known_suffix":true}]
  parse_logfmt(s'a=1  on msg="x \"y\"" a=2 u=/?p=q') ==> {"a":["1","2"],"msg":"x \"y\"","on":true,"u":"/?p=q"}
  parse_key_value("a : 1 ; 'b;c':2", ":", ";") ==> {"a":"1","b;c":"2"}
  [encode_key_value({"b": "x y", "a": {"c": [1]}, "z": true}, ["z"]), encode_logfmt({"a": true, "b": false, "c": null})] ==> ["z=true a.c.0=1 b=\"x y\"","a c=null"]
  [parse_csv(s'a,"b,""c""",'), parse_csv(""), encode_csv(["a;b", "c\""], ";"), parse_tokens(s'a [b c] "d e" -')] ==> [["a","b,\"c\"",""],[],"\"a;b\";\"c\"\"\"",["a","b c","d e",null]]
  parse_common_log(s'::1 - - [02/Jan/2024:03:04:05 +0100] "-" 408 -') ==> {"host":"::1","status":408,"timestamp":"2024-01-02T02:04:05Z"}
  parse_apache_log(s'h - u [02/Jan/2024:03:04:05 +0000] "GET /a\"b HTTP/1.1" 200 5 "-" "x y"', "combined") ==> {"agent":"x y","host":"h","message":"GET /a\\\"b HTTP/1.1","method":"GET","path":"/a\\\"b","protocol":"HTTP/1.1","size":5,"status":200,"timestamp":"2024-01-02T03:04:05Z","user":"u"}
  parse_apache_log(s'[2024-01-02T03:04:05Z] [core:warn] [pid 7] AH1: no', "error", "%+") ==> {"message1":"AH1: ","message2":"no","module":"core","pid":7,"severity":"warn","timestamp":"2024-01-02T03:04:05Z"}
  parse_nginx_log(s'2024/01/02 03:04:05 [warn] 7#8: *9 slow, really, client: ::1, server: , host: "h"', "error") ==> {"cid":9,"client":"::1","host":"h","message":"slow, really","pid":7,"server":"","severity":"warn","tid":8,"timestamp":"2024-01-02T03:04:05Z"}
  [parse_glog("E20240102 03:04:05.000006 7 a.cc:8] b:9] c"), parse_klog("W0102 03:04:05.000006       1 a.go:2] x").level] ==> [{"file":"a.cc","id":7,"level":"error","line":8,"message":"b:9] c","timestamp":"2024-01-02T03:04:05.000006Z"},"warning"]
  parse_syslog(s'<165>1 - host - - ID [a@1 k="v\]"][b] hi') ==> {"a@1":{"k":"v]"},"b":{},"facility":"local4","hostname":"host","message":"hi","msgid":"ID","severity":"notice","version":1}
  parse_linux_authorization("Jan  2 2024 03:04:05 sudo[12]: [ok] done") ==> {"appname":"sudo","message":"[ok] done","procid":12,"timestamp":"2024-01-02T03:04:05Z"}
  [to_syslog_facility(23), to_syslog_facility_code("cron"), to_syslog_level(4), to_syslog_severity("error")] ==> ["local7",9,"warning",3]
  parse_aws_vpc_flow_log("eni-1 443 -", "interface_id dstport bytes") ==> {"bytes":null,"dstport":443,"interface_id":"eni-1"}
  a = parse_aws_alb_log(s'h2 T lb c - -1 -1 0.5 503 - 1 2 "GET /a b HTTP/2.0" "x \"y\"" - - g "r" "-" "-" 0 T "f" "-" "-" "a:1 b:2" "-" "-" "-" TID_1'); [a.request_url, a.user_agent, a.target_processing_time, a.target_port_list, a.traceability_id] ==> ["/a b","x \"y\"",-1.0,["a:1","b:2"],"TID_1"]
  parse_aws_cloudwatch_log_subscription_message(s'{"owner":"o","messageType":"DATA_MESSAGE","logGroup":"g","logStream":"s","subscriptionFilters":[],"logEvents":[{"id":"1","timestamp":1500,"message":"m"}]}').log_events ==> [{"id":"1","message":"m","timestamp":"1970-01-01T00:00:01.500Z"}]
  parse_cef(s'x CEF:0|a\|b|p|1|2|n|3|msg=two words\=x cs1=7 cs1Label=rule', true) ==> {"cefVersion":"0","deviceEventClassId":"2","deviceProduct":"p","deviceVendor":"a|b","deviceVersion":"1","msg":"two words=x","name":"n","rule":"7","severity":"3"}
  parse_influxdb(s'disk\ io,dev=a\,b used=3i') ==> [{"gauge":{"value":3.0},"kind":"absolute","name":"disk io_used","tags":{"dev":"a,b"}}]
  parse_ruby_hash(s'{:a=>[1, nil], b: :c, "d":"e"}') ==> {"a":[1.0,null],"b":"c","d":"e"}
  parse_yaml("a: [1, 1.0, no, ~]\n2: x") ==> {"2":"x","a":[1,1.0,"no",null]}
  parse_xml(s'<n:r id="1"> <a>2</a> <a>x &amp; y</a> <b/> </n:r>') ==> {"r":{"@id":"1","a":[2,"x & y"],"b":{}}}
  parse_grok("from 10.0.0.1", "%{IP:client}|%{NUMBER:other}x") ==> {"client":"10.0.0.1"}
  parse_groks(s'2024-01-02 1.5 A {"x":1}', ["%{word:no}", s'%{day} %{number:took.ms:scale(1000)} %{regex("[A-Z]{1}"):l:lowercase} %{data::json}'], {"day": s'%{date("yyyy-MM-dd"):at}'}) ==> {"at":1704153600000,"l":"a","took":{"ms":1500},"x":1}
`;

test.each(RESULTS)("%s", async (source, expected) => {
  expect(await resultOf(source)).toBe(expected);
});

test.each(cases`
  to_int("1.5")                                ==> invalid digit
  to_int("9223372036854775808")                ==> too large
  to_float("")                                 ==> Invalid floating point
  to_string([])                                ==> unable to coerce array into string
  slice("ab", 3)                               ==> "start" must be between
  assert(1 > 2)                                ==> assertion failed: 1 > 2
  parse_json("{")                              ==> unable to parse json
  parse_timestamp("2021-02-30", "%F")          ==> Invalid timestamp
  parse_timestamp("2021-02-03 and more", "%F") ==> Invalid timestamp
  parse_duration("5", "s")                     ==> unable to parse duration
  decode_base64("a b")                         ==> unable to decode
  decode_gzip("plain")                         ==> unable to decode
  ip_aton("010.1.1.1")                         ==> unable to parse IP address
  parse_url("/relative")                       ==> unable to parse url
  parse_key_value("a b", accept_standalone_key: false) ==> could not parse
  parse_syslog("hello")                        ==> unable to parse input as valid syslog
  parse_nginx_log("hello", "main")             ==> failed parsing
  parse_cef("CEF:0|a|b|c|d|e|f|k=a=b")         ==> bare =
  parse_xml("<a><b></a>")                      ==> invalid XML
  parse_yaml("a: [")                           ==> unable to parse yaml
  parse_ruby_hash("{a: " * 200)                ==> nested more than
  unflatten(set({}, ["a." * 200], 1))          ==> nested more than
`)("%s fails", async (source, message) => {
  await expect(resultOf(source)).rejects.toThrow(message);
});

test("a small input cannot decompress to a huge one", async () => {
  const bomb = gzipSync(Buffer.alloc(65 << 20), { level: 1 }).toString("base64");
  await expect(resultOf("decode_gzip(decode_base64(.a))", `{"a":"${bomb}"}`)).rejects.toThrow("would be over");
});

test("get_env_var reads the environment", async () => {
  vi.stubEnv("VRL_SPEC", "set");
  expect(await resultOf('[get_env_var("VRL_SPEC"), get_env_var("toString") ?? "unset"]')).toBe('["set","unset"]');
});

test("reads aliases and suffixes from files", async () => {
  const folder = scratchFolder({
    "aliases.json": '\ufeff{"id": "%{integer:id}"}',
    list: "// ===BEGIN ICANN DOMAINS===\r\n*.corp\r\n!www.corp\r\n",
  });
  expect(await resultOf(`parse_groks("7", ["%{id}"], alias_sources: ["${folder}/aliases.json"])`)).toBe('{"id":7}');
  expect(
    await resultOf(`map_values(["a.b.corp", "www.corp"]) -> |host| { parse_etld(host, psl: "${folder}/list").etld }`),
  ).toBe('["b.corp","corp"]');
});

test("the catalog names every function, and each has a case", async () => {
  const folder = join(PROJECT, "lib/lang/vrl/functions");
  const subjects = await Promise.all(readdirSync(folder).map((name) => import(join(folder, name))));
  expect(FUNCTION_NAMES.toSorted()).toEqual(subjects.flatMap((subject) => Object.keys(subject.default ?? {})).sort());
  const sources = RESULTS.map(([source]) => source).join(" ");
  expect(FUNCTION_NAMES.filter((name) => !new RegExp(`\\b${name}\\(`).test(sources))).toEqual(["get_env_var", "log"]);
});
