import { createHandler } from "@tideline/dataflow/edge";

Deno.serve(createHandler(await Deno.openKv(), Deno.env.get("TIDELINE_TOKEN")));
