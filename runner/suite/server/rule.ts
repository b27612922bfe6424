import type { Prerequisites } from '../../engine/prerequisites.js';
import type { Exchange } from '../../model/check.js';
import type { RawCheck } from '../results.js';

/** The prerequisites and the interpretation of one suite scenario, or of one check in it. */
export interface Rule extends Prerequisites {
  /** The fixtures that the check uses. It requires their feature, and fails if one of them is not listed. */
  fixtures?: string[];
  /** The server must accept a known browser Origin. */
  origin?: true;
  /**
   * Returns the method of the request in which `raw` uses a product tool or resource. If the relay blocked a request
   * with that method, the check is not applicable.
   */
  getProductMethod?(raw: RawCheck): string | undefined;
  /** A correct server may provide nothing to test, which the suite marks `untestable` and reports as a failure. */
  mayBeUntestable?: true;
  /** Returns true if the server rejected a request for something that it does not declare. */
  isUndeclared?(raw: RawCheck, capabilities: string[]): boolean;
  /** The specification says MUST where the suite only warns. */
  isMust?: true;
  /** Returns true if the failure shows the required behavior, in a form that the suite does not recognize. */
  isConforming?(raw: RawCheck, exchanges: Exchange[]): boolean;
  /** Returns true if the specification does not require what failed. `raws` has every check of the scenario. */
  isStricterThanSpec?(raw: RawCheck, raws: RawCheck[]): boolean;
  fix?: string;
}

export interface ScenarioRule extends Rule {
  /** Rules by check id. The first match applies, and a final `*` makes a prefix. Default: one rule for all ids. */
  checks?: Record<string, Rule>;
  /** The capability of the extension under test. The scenario is scored only if the server declares it. */
  extension?: string;
  /** No requirement of the specification supports the scenario, so only `wire-schema-valid` is scored. */
  isAdvisory?: true;
  /** A correct server may reject every request of the scenario, so a handshake is the control request. */
  expectsOnlyRejections?: true;
  /** Returns true if `raw` failed because a fixed timeout of the suite expired. */
  isSuiteTimeout?(raw: RawCheck): boolean;
  /** The approximate time that the scenario waits on a correct server. */
  waitSeconds?: number;
  /** Replaces `waitSeconds` on a server without the `list-changes` fixtures. */
  waitSecondsWithoutFixtures?: number;
}
