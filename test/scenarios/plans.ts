/** A plan as the model writes it. */
export function planOf(...steps: (readonly [id: string, tool: string, args: object])[]) {
  return JSON.stringify({
    steps: steps.map(([id, tool, args]) => ({ id, tool, arguments: args, description: `Do ${id}` })),
  });
}
