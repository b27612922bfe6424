<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="mcp-testbed" tests="45" failures="0" errors="0" skipped="15" time="1.400">
  <testsuite name="mcp-testbed" tests="1" failures="0" errors="0" skipped="0" timestamp="2027-01-07T13:32:58.683Z">
    <properties>
      <property name="mcp-testbed" value="0.1.0"/>
      <property name="suite" value="0.2.0-alpha.12"/>
      <property name="suite client" value="@modelcontextprotocol/sdk 1.32.3"/>
      <property name="node" value="20.20.2"/>
      <property name="orders (server)" value="http://127.0.0.1:33215/mcp · orders 1.0.0"/>
    </properties>
    <testcase classname="mcp-testbed" name="verdict"><system-out>pass: the gate holds; 4 findings do not gate (29 passed, 4 failed, 3 skipped, 8 n/a in 1.4 s)
orders/direct/server/2025-11-25: 23 passed, 4 failed, 3 skipped, 5 n/a; 4 expected
orders/direct/server/any: 6 passed, 3 n/a
Not covered: Not asked for: 2025-03-26, 2025-06-18, 2026-07-28.
Not covered: orders has no fixtures, so results, progress, sampling and elicitation were not exercised. Its own tools need a contract.</system-out></testcase>
  </testsuite>
  <testsuite name="orders/direct/server/2025-11-25" tests="35" failures="0" errors="0" skipped="12" timestamp="2027-01-07T13:32:58.683Z">
    <testcase classname="orders/direct/server/2025-11-25/ping" name="ping"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/ping" name="wire-schema-valid"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/tools-list" name="tools-list"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/tools-list" name="tools-name-format"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/tools-list" name="wire-schema-valid"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/origin" name="foreign-origin-post"><skipped message="fail (expected): A POST with Origin http://attacker.example was served (HTTP 200).">A POST with Origin http://attacker.example was served (HTTP 200).
Layer: server
Exchange:
&gt; POST /mcp
&gt; Host: 127.0.0.1:33215
&gt; Content-Type: application/json
&gt; Accept: application/json, text/event-stream
&gt; Origin: http://attacker.example
&gt; Content-Length: 199
&gt; 
&gt; {&quot;jsonrpc&quot;:&quot;2.0&quot;,&quot;id&quot;:&quot;d1d85876&quot;,&quot;method&quot;:&quot;initialize&quot;,&quot;params&quot;:{&quot;protocolVersion&quot;:&quot;2025-11-25&quot;,&quot;capabilities&quot;:{&quot;sampling&quot;:{},&quot;elicitation&quot;:{}},&quot;clientInfo&quot;:{&quot;name&quot;:&quot;mcp-testbed&quot;,&quot;version&quot;:&quot;0.1.0&quot;}}}
&lt; HTTP 200
&lt; X-Powered-By: Express
&lt; cache-control: no-cache, no-transform
&lt; connection: keep-alive
&lt; content-type: text/event-stream
&lt; mcp-session-id: 77e4a066-5bf1-455c-8ce1-5d48823c3746
&lt; x-accel-buffering: no
&lt; content-length: 257
&lt; Date: Thu, 07 Jan 2027 13:32:58 GMT
&lt; 
&lt; event: message
&lt; data: {&quot;result&quot;:{&quot;protocolVersion&quot;:&quot;2025-11-25&quot;,&quot;capabilities&quot;:{&quot;tools&quot;:{&quot;listChanged&quot;:true},&quot;resources&quot;:{&quot;listChanged&quot;:true},&quot;prompts&quot;:{&quot;listChanged&quot;:true}},&quot;serverInfo&quot;:{&quot;name&quot;:&quot;orders&quot;,&quot;version&quot;:&quot;1.0.0&quot;}},&quot;jsonrpc&quot;:&quot;2.0&quot;,&quot;id&quot;:&quot;d1d85876&quot;}
Fix: Validate Origin on every method of the endpoint, before the MCP handler. A Host allowlist alone does not.
Spec: https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#security-warning
Rerun: mcp-testbed run --revision 2025-11-25 --only orders/direct/server/2025-11-25/probe/origin:foreign-origin-post</skipped></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/origin" name="foreign-origin-session"><skipped message="fail (expected): A POST inside a session with Origin http://attacker.example was served (HTTP 200).">A POST inside a session with Origin http://attacker.example was served (HTTP 200).
Layer: server
Exchange:
&gt; POST /mcp
&gt; Host: 127.0.0.1:33215
&gt; Content-Type: application/json
&gt; Accept: application/json, text/event-stream
&gt; MCP-Protocol-Version: 2025-11-25
&gt; Mcp-Session-Id: 51aaf98a-4747-4499-8d76-ad5fef48da85
&gt; Origin: http://attacker.example
&gt; Content-Length: 49
&gt; 
&gt; {&quot;jsonrpc&quot;:&quot;2.0&quot;,&quot;id&quot;:&quot;d8611c0d&quot;,&quot;method&quot;:&quot;ping&quot;}
&lt; HTTP 200
&lt; X-Powered-By: Express
&lt; cache-control: no-cache, no-transform
&lt; connection: keep-alive
&lt; content-type: text/event-stream
&lt; mcp-session-id: 51aaf98a-4747-4499-8d76-ad5fef48da85
&lt; x-accel-buffering: no
&lt; content-length: 68
&lt; Date: Thu, 07 Jan 2027 13:32:58 GMT
&lt; 
&lt; event: message
&lt; data: {&quot;result&quot;:{},&quot;jsonrpc&quot;:&quot;2.0&quot;,&quot;id&quot;:&quot;d8611c0d&quot;}
Fix: Validate Origin on every method of the endpoint, before the MCP handler. A Host allowlist alone does not.
Spec: https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#security-warning
Rerun: mcp-testbed run --revision 2025-11-25 --only orders/direct/server/2025-11-25/probe/origin:foreign-origin-session</skipped></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/origin" name="foreign-origin-get"><skipped message="fail (expected): A GET with Origin http://attacker.example was served (HTTP 200).">A GET with Origin http://attacker.example was served (HTTP 200).
Layer: server
Exchange:
&gt; GET /mcp
&gt; Host: 127.0.0.1:33215
&gt; Accept: text/event-stream
&gt; MCP-Protocol-Version: 2025-11-25
&gt; Mcp-Session-Id: 51aaf98a-4747-4499-8d76-ad5fef48da85
&gt; Origin: http://attacker.example
&lt; HTTP 200
&lt; X-Powered-By: Express
&lt; cache-control: no-cache, no-transform
&lt; connection: keep-alive
&lt; content-type: text/event-stream
&lt; mcp-session-id: 51aaf98a-4747-4499-8d76-ad5fef48da85
&lt; x-accel-buffering: no
&lt; Date: Thu, 07 Jan 2027 13:32:59 GMT
&lt; Transfer-Encoding: chunked
Fix: Validate Origin on every method of the endpoint, before the MCP handler. A Host allowlist alone does not.
Spec: https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#security-warning
Rerun: mcp-testbed run --revision 2025-11-25 --only orders/direct/server/2025-11-25/probe/origin:foreign-origin-get</skipped></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/origin" name="foreign-origin-delete"><skipped message="fail (expected): A DELETE with Origin http://attacker.example was served (HTTP 200).">A DELETE with Origin http://attacker.example was served (HTTP 200).
Layer: server
Exchange:
&gt; DELETE /mcp
&gt; Host: 127.0.0.1:33215
&gt; MCP-Protocol-Version: 2025-11-25
&gt; Mcp-Session-Id: 51aaf98a-4747-4499-8d76-ad5fef48da85
&gt; Origin: http://attacker.example
&lt; HTTP 200
&lt; X-Powered-By: Express
&lt; Date: Thu, 07 Jan 2027 13:32:59 GMT
&lt; Connection: keep-alive
&lt; Keep-Alive: timeout=5
&lt; Transfer-Encoding: chunked
Fix: Validate Origin on every method of the endpoint, before the MCP handler. A Host allowlist alone does not.
Spec: https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#security-warning
Rerun: mcp-testbed run --revision 2025-11-25 --only orders/direct/server/2025-11-25/probe/origin:foreign-origin-delete</skipped></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/origin" name="null-origin"><skipped message="skip: Not even a plainly foreign Origin was refused."></skipped></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/origin" name="lookalike-origin"><skipped message="skip: Not even a plainly foreign Origin was refused."></skipped></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/origin" name="refusal-status"><skipped message="skip: No Origin was refused."></skipped></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/capabilities" name="tools-list"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/capabilities" name="tools-not-empty"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/capabilities" name="prompts-list"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/capabilities" name="resources-list"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/capabilities" name="resources-templates-list"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/capabilities" name="prompts-get"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/catalogue" name="pagination-ends"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/catalogue" name="unique-names"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/catalogue" name="schemas-compile"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/catalogue" name="schemas-portable"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/revisions" name="covered"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/revisions" name="handshake"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/revisions" name="listing"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/revisions" name="version-header"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/revisions" name="negotiation"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/cors" name="scenario"><skipped message="not-applicable: CORS is off for http://127.0.0.1:33215. Name a browser client&#39;s Origin with --allowed-origin."></skipped></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/streaming" name="stream-opens"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/streaming" name="stream-opens-gzip"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/streaming" name="events-arrive"><skipped message="not-applicable: At this revision only a tool call makes a server send an event, and it has no sampling fixture."></skipped></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/streaming" name="events-arrive-gzip"><skipped message="not-applicable: At this revision only a tool call makes a server send an event, and it has no sampling fixture."></skipped></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/streaming" name="quiet-stream"></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/replicas" name="scenario"><skipped message="not-applicable: There is only one replica."></skipped></testcase>
    <testcase classname="orders/direct/server/2025-11-25/probe/auth" name="scenario"><skipped message="not-applicable: The server asks for no credentials."></skipped></testcase>
  </testsuite>
  <testsuite name="orders/direct/server/any" tests="9" failures="0" errors="0" skipped="3" timestamp="2027-01-07T13:32:58.683Z">
    <testcase classname="orders/direct/server/any/probe/host" name="own-names"></testcase>
    <testcase classname="orders/direct/server/any/probe/host" name="beyond-loopback"><skipped message="not-applicable: The server is reached on loopback."></skipped></testcase>
    <testcase classname="orders/direct/server/any/probe/host" name="allowlist"></testcase>
    <testcase classname="orders/direct/server/any/probe/host" name="lookalike-host"></testcase>
    <testcase classname="orders/direct/server/any/probe/redirects" name="keeps-method"></testcase>
    <testcase classname="orders/direct/server/any/probe/redirects" name="keeps-scheme"></testcase>
    <testcase classname="orders/direct/server/any/probe/redirects" name="keeps-host"></testcase>
    <testcase classname="orders/direct/server/any/probe/redirects" name="forwarded-scheme"><skipped message="not-applicable: It concerns a plain HTTP server that redirects, called directly."></skipped></testcase>
    <testcase classname="orders/direct/server/any/probe/stdio" name="scenario"><skipped message="not-applicable: It concerns the stdio transport only."></skipped></testcase>
  </testsuite>
</testsuites>
