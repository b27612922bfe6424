name: mcp-testbed
description: Tests an MCP server with the official conformance suite, as it will be deployed.

inputs:
  image:
    description: The image to test. Several, one a line, give one report.
  url:
    description: The MCP endpoint to test.
  config:
    description: A testbed.yaml or a client's mcp.json. With no image, url or config, the one in the repository's root is used.
  args:
    description: More flags, quoted as in a shell. Pass a secret through `env`, and name it in a header's value.
  out:
    description: The output directory.
    default: results
  artifact:
    description: The name of the results artifact. {id} is replaced with a unique suffix. Empty uploads nothing.
    default: mcp-testbed-results-{id}

outputs:
  verdict:
    description: pass, fail or error.
    value: ${{ steps.testbed.outputs.verdict }}
  artifact:
    description: The name of the uploaded artifact.
    value: ${{ steps.artifact.outputs.name }}

runs:
  using: composite
  steps:
    - name: Build mcp-testbed
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --include=dev --no-audit --no-fund
    - name: Run mcp-testbed
      id: testbed
      shell: bash
      env:
        INPUT_IMAGE: ${{ inputs.image }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_OUT: ${{ inputs.out }}
      run: '"$GITHUB_ACTION_PATH/node_modules/.bin/tsx" "$GITHUB_ACTION_PATH/scripts/action.ts"'
    # A workflow run rejects a second artifact of the same name, as from a matrix.
    - name: Name the artifact
      id: artifact
      if: ${{ !cancelled() }}
      shell: bash
      env:
        INPUT_ARTIFACT: ${{ inputs.artifact }}
      run: echo "name=${INPUT_ARTIFACT//\{id\}/$GITHUB_JOB-$(od -An -N4 -tx4 /dev/urandom | tr -d ' ')}" >>"$GITHUB_OUTPUT"
    - name: Upload the results
      if: ${{ !cancelled() && inputs.artifact != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.artifact.outputs.name }}
        path: ${{ inputs.out }}
