// Runs the Khronos glTF validator on the files given, and prints each one's errors as JSON.
import { readFileSync } from "node:fs";
import validator from "gltf-validator";

const errors = {};
for (const file of process.argv.slice(2)) {
  const report = await validator.validateBytes(new Uint8Array(readFileSync(file)), {
    maxIssues: 0,
    ignoredIssues: ["UNUSED_OBJECT"],
    writeTimestamp: false,
  });
  errors[file] = report.issues.messages
    .filter((issue) => issue.severity === 0)
    .map((issue) => `${issue.code} at ${issue.pointer}: ${issue.message}`);
}
console.log(JSON.stringify(errors));
