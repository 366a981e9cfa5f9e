// What a command finds around it in every kind of sandbox.

/** `pip install --user` lands in the workspace, and matplotlib needs no screen. */
export function commandEnvironment(workspace: string): Record<string, string> {
  return { LANG: "C.UTF-8", PYTHONUSERBASE: `${workspace}/.local`, MPLBACKEND: "Agg" };
}

/** Where nothing can hide the workspace from a download, the two steps are one script. */
export function withDownload(command: string, download: string | undefined): string {
  if (!download) return command;
  const folder = `export DOWNLOADS=$(mktemp -d); trap 'rm -rf "$DOWNLOADS"' EXIT`;
  return `${folder}\n(cd "$DOWNLOADS" && ${download}) >/dev/null || exit\n${command}`;
}
