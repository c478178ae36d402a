#!/usr/bin/env bash
# Makes a reviewing agent of any program that reads a prompt on stdin and prints an answer:
#
#   shipmoor review --agent "./claude-wrapper.sh llm -m mistral"
#
# With no arguments it runs claude, for which `--agent claude` is the better way. Needs python3.
set -euo pipefail

if [ $# -eq 0 ]; then
  # Otherwise claude reads and sends any file that the diff names as @path.
  export CLAUDE_CODE_DISABLE_ATTACHMENTS=1
  set -- claude -p --tools "" --strict-mcp-config --setting-sources user --no-session-persistence
fi

to_prompt='
import json, sys
request = json.load(sys.stdin.buffer)
print("Write the next assistant message of this conversation.")
if request.get("tools"):
    print("Answer with JSON alone:", json.dumps({"tool_calls": [{"name": "TOOL", "arguments": {}}]}))
    print("Tools:", json.dumps(request["tools"]))
for message in request["messages"]:
    print("\n[" + message["role"] + "]\n" + message["content"])
    if "tool_calls" in message:
        print(json.dumps(message["tool_calls"]))
'

to_response='
import json, sys
text = sys.stdin.read()
try:
    asked = json.loads(text[text.index("{") : text.rindex("}") + 1])["tool_calls"]
    functions = [{"name": call["name"], "arguments": json.dumps(call.get("arguments", {}))} for call in asked]
    message = {"tool_calls": [{"type": "function", "function": function} for function in functions]}
except (ValueError, KeyError, TypeError):
    message = {"content": text}
json.dump({"choices": [{"message": message}]}, sys.stdout)
'

python3 -X utf8 -c "$to_prompt" | "$@" | python3 -X utf8 -c "$to_response"
