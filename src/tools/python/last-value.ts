// Models write Python as for a notebook, which shows the value of the last line.
import { shellWord } from "../../core/ports/sandbox.ts";

/** This comes before the value of a closing call, such as `df.head()`. */
const MARK = "\x1e\x1f\x1e";

/** The code is rewritten and then run afresh, so that tracebacks keep their line numbers and gain no frame. */
const REWRITE = `
import ast, os, sys
code = os.fsencode(sys.argv[1])
try: last = ast.parse(code).body[-1]
except Exception: last = None
if isinstance(last, ast.Expr):
    lines = code.splitlines(True)
    start = len(b"".join(lines[:last.lineno - 1])) + last.col_offset
    end = len(b"".join(lines[:last.end_lineno - 1])) + last.end_col_offset
    mark = ${JSON.stringify(MARK)} if isinstance(last.value, ast.Call) else ""
    show = f"(lambda value: value is None or print({mark!r}, value, sep=''))((".encode()
    code = code[:start] + show + code[start:end] + b"))" + code[end:]
os.execv(sys.executable, [sys.executable, "-u", "-c", code])
`;

export function pythonCommand(code: string): string {
  return `python3 -I -S -W ignore -c ${shellWord(REWRITE)} ${shellWord(code.replace(/^\uFEFF/, ""))}`;
}

/** A closing call is often made for its effect, as `file.write(text)` is, so its value shows only if nothing else does. */
export function withLastValue(stdout: string): string {
  const [printed = "", value = ""] = stdout.split(MARK);
  return printed.trim() ? printed : printed + value;
}
