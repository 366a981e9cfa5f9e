// The templates are Go templates, which Ollama renders. It takes the first text inside `if .ToolCalls` as the tag
// that opens a call. Each family gets the layout that its makers trained it on.

const CHATML = `{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
`;

const QWEN_TOOLS = `{{ if or .System .Tools }}<|im_start|>system
{{ .System }}{{ if .Tools }}

# Tools

You may call one or more functions to assist with the user query.

You are provided with function signatures within <tools></tools> XML tags:
<tools>{{ range .Tools }}
{{ json . }}{{ end }}
</tools>

For each function call, return a json object with function name and arguments within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>{{ end }}<|im_end|>
{{ end }}{{ range .Messages }}{{ if eq .Role "user" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ else if eq .Role "assistant" }}<|im_start|>assistant
{{ .Content }}{{ if .ToolCalls }}{{ range .ToolCalls }}<tool_call>
{"name": "{{ .Function.Name }}", "arguments": {{ json .Function.Arguments }}}
</tool_call>{{ end }}{{ end }}<|im_end|>
{{ else if eq .Role "tool" }}<|im_start|>user
<tool_response>
{{ .Content }}
</tool_response><|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
`;

/** Unless it is told otherwise, SmolLM2 refuses a question that no tool fits. It has no role for a tool's result. */
const SMOLLM_TOOLS = `{{ if or .System .Tools }}<|im_start|>system
{{ .System }}{{ if .Tools }}

You have access to the following tools:
<tools>{{ json .Tools }}</tools>

To call a tool, use this format:
<tool_call>[
{"name": "func_name1", "arguments": {"argument1": "value1", "argument2": "value2"}}
]</tool_call>

The tools are optional. Answer any other question yourself, from your own knowledge.{{ end }}<|im_end|>
{{ end }}{{ range .Messages }}{{ if eq .Role "user" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ else if eq .Role "assistant" }}<|im_start|>assistant
{{ .Content }}{{ if .ToolCalls }}<tool_call>[{{ range $index, $call := .ToolCalls }}{{ if $index }}, {{ end -}}
{"name": "{{ .Function.Name }}", "arguments": {{ json .Function.Arguments }}}{{ end }}]</tool_call>{{ end }}<|im_end|>
{{ else if eq .Role "tool" }}<|im_start|>user
The tool returned:
{{ .Content }}

Use this to answer my question in plain text.<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
`;

export interface HubModel {
  repository: string;
  template: string;
  /** The file that the model's makers publish ready for Ollama, in the repository whose name adds `-GGUF`. */
  gguf?: string;
}

/** The best comes first. The two smallest were not trained to call tools, so they are left to the text protocol. */
export const HUB_MODELS: HubModel[] = [
  { repository: "Qwen/Qwen2.5-1.5B-Instruct", template: QWEN_TOOLS, gguf: "qwen2.5-1.5b-instruct-q8_0.gguf" },
  {
    repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    template: SMOLLM_TOOLS,
    gguf: "smollm2-1.7b-instruct-q4_k_m.gguf",
  },
  { repository: "Qwen/Qwen2.5-0.5B-Instruct", template: QWEN_TOOLS, gguf: "qwen2.5-0.5b-instruct-q8_0.gguf" },
  { repository: "HuggingFaceTB/SmolLM2-360M-Instruct", template: CHATML, gguf: "smollm2-360m-instruct-q8_0.gguf" },
  { repository: "HuggingFaceTB/SmolLM2-135M-Instruct", template: CHATML },
];

export function importedName(repository: string): string {
  return `${repository.slice(repository.indexOf("/") + 1).toLowerCase()}:imported`;
}
