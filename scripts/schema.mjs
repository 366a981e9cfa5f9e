// Rewrites the config file's JSON Schema from the schema that validates it.
import { writeFileSync } from "node:fs";
import { z } from "zod";
import { configFileSchema } from "../dist/src/settings/config-file.js";

const schema = z.toJSONSchema(configFileSchema, { io: "input", target: "draft-7" });
writeFileSync("threadwright.schema.json", JSON.stringify(schema, undefined, 2));
