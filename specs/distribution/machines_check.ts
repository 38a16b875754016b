/** Two machines, as network namespaces joined by a cable. Needs Linux, `unshare`, `ip` and `openssl`. */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run, scratch } from "../package/_support.ts";
import { CASES, certificate } from "./_support.ts";

// All of it lives in namespaces of its own, and goes with them. As on Debian, each machine's
// /etc/hosts maps its own name to 127.0.1.1.
const MACHINES = `
  mount -t tmpfs none /run
  ip netns add ebb; ip netns add flood
  ip link add cable netns ebb type veth peer name cable netns flood
  machine() {
    ip -n $1 address add $2/24 dev cable; ip -n $1 link set cable up; ip -n $1 link set lo up
    printf '127.0.0.1 localhost\\n127.0.1.1 %s.example\\n%s %s.example\\n' $1 $4 $3 > $1.hosts
  }
  machine ebb 192.0.2.1 flood 192.0.2.2; machine flood 192.0.2.2 ebb 192.0.2.1
  on() { ip netns exec $1 sh -c 'mount --bind $0.hosts /etc/hosts && exec timeout 30 "$@"' "$@"; }
  export TIDELINE_SECRET="a secret for a test" DENO_NO_UPDATE_CHECK=1
  unset INIT_CWD
`;
const DENO = `"${Deno.execPath()}" run -A`;
const REACH = `${DENO} "${ROOT}examples/reach/main.ts" --json -h hosts.txt`;

/** Runs `script` where `on NAME COMMAND` runs a command on a machine, and returns its output. */
async function onMachines(hosts, script, files = {}) {
  // The machines cannot fetch anything.
  await run(ROOT, "deno", "cache", "examples/reach/main.ts");
  using folder = scratch();
  const all = { "hosts.txt": hosts.join("\n"), "edges.txt": "a b\nb c\nc d\nx y\n", ...files };
  for (const [name, text] of Object.entries(all)) writeFileSync(join(folder.path, name), text);
  const shell = ["bash", "-ec", MACHINES + script];
  return await run(folder.path, "unshare", "--map-root-user", "--net", "--mount", ...shell);
}

const TWO = ["ebb.example:2101", "flood.example:2101"];

Deno.test("the manual's recipe for two machines works as written", async () => {
  const output = await onMachines(
    TWO,
    `on flood ${REACH} -w 2 -n 2 -p 1 & on ebb ${REACH} edges.txt -w 2 -n 2 -p 0; wait $!`,
  );
  assert.match(output, /"reachable":4,"maxHops":3/);
});

Deno.test("a process listens for its own machine and its peers' network, and no other", async () => {
  const output = await onMachines(
    ["ebb.example:2101", "ebb.example:2102", "flood.example:2101"],
    `ip -n ebb address add 198.51.100.1/24 dev cable
     on ebb ${REACH} edges.txt -n 3 -p 0 & first=$!
     on ebb sh -c 'until ss -Hltn | grep -q 192.0.2.1; do sleep 0.1; done; ss -Hltn'
     on flood ${REACH} -n 3 -p 2 & on ebb ${REACH} -n 3 -p 1; wait $first $!`,
  );
  assert.deepEqual(output.match(/\S+:2101/g).sort(), ["127.0.1.1:2101", "192.0.2.1:2101"]);
  assert.match(output, /"reachable":4,"maxHops":3/);
});

Deno.test("--listen serves a machine that does not know its peers' name for it", async () => {
  const output = await onMachines(
    TWO,
    `echo > ebb.hosts
     on flood ${REACH} -n 2 -p 1 & on ebb ${REACH} edges.txt -n 2 -p 0 --listen 192.0.2.1; wait $!`,
  );
  assert.match(output, /"reachable":4,"maxHops":3/);
});

Deno.test("small commits over TLS do not wait for delayed acknowledgements", async () => {
  const { key, cert } = await certificate("DNS:ebb.example");
  const process = `${DENO} "${ROOT}specs/distribution/_process.ts" ${CASES} smallCommits 10000`;
  const output = await onMachines(
    TWO,
    `export TEST_TLS=$(cat tls.json)
     on flood ${process} -h hosts.txt -n 2 -p 1 & on ebb ${process} -h hosts.txt -n 2 -p 0; wait $!
     on flood nstat -asz TcpExtDelayedACKs TcpInSegs`,
    { "tls.json": JSON.stringify({ key, cert, caCerts: [cert] }) },
  );
  // A letter that Nagle's algorithm holds back waits until the other kernel's timer runs out.
  const count = (name) => Number(output.match(new RegExp(`${name} +(\\d+)`))[1]);
  assert.ok(count("TcpInSegs") > 200 && count("DelayedACKs") < 20, output);
});
