// A preload for the suite, whose copy of undici uses the global dispatcher and would otherwise ignore HTTPS_PROXY.
import { EnvHttpProxyAgent, setGlobalDispatcher } from 'undici';

setGlobalDispatcher(new EnvHttpProxyAgent());
