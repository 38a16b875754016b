/** One process of a cluster: `MODULE INPUT TIMEOUT` and Timely's flags. It prints what comes by its
 * ports, and then the bytes of its outcomes. */
import { execute, optionsFromArguments } from "../../io/mod.ts";
import { encodeValue } from "../../io/codec/value.ts";

const options = optionsFromArguments(Deno.args);
const [module, input, timeout] = options.input as string[];
const outcomes = await execute(module, {
  ...options,
  input,
  timeout: Number(timeout),
  tls: JSON.parse(Deno.env.get("TEST_TLS") ?? "null") ?? undefined,
  onPort: (port) => port.onmessage = ({ data }) => console.log(data),
});
console.log(
  String(
    encodeValue(
      outcomes.map((outcome) =>
        outcome.status === "fulfilled"
          ? outcome
          : { ...outcome, reason: { message: outcome.reason.message } }
      ),
    ),
  ),
);
