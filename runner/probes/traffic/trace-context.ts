const TRACE_PARENT = /^(?!ff)[\da-f]{2}-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}(-|$)/;
/** Version 00 has no further fields. */
const VERSION_0_LENGTH = 55;
const STATE_MEMBER = /^[a-z\d][a-z\d_*/@-]{0,255}=[ -+\--<>-~]{1,256}$/;
const TOKEN = "[\\w!#$%&'*+.^`|~-]+";
/** Each character class excludes the one that follows it, so a match takes linear time. */
const BAGGAGE_PAIR = new RegExp(`^${TOKEN}[ \\t]*=(?:[ \\t]*[!#-+\\--:<-[\\]-~]+)?$`);
const BAGGAGE_KEY = new RegExp(`^${TOKEN}$`);

const splitList = (text: string, separator: string): string[] => text.split(separator).map((member) => member.trim());

function isBaggageMember(member: string): boolean {
  const [pair = '', ...properties] = splitList(member, ';');
  return BAGGAGE_PAIR.test(pair) && properties.every((it) => BAGGAGE_PAIR.test(it) || BAGGAGE_KEY.test(it));
}

/** The formats of W3C Trace Context and W3C Baggage, by their keys in `_meta`. */
export const TRACE_FORMATS: Record<string, (text: string) => boolean> = {
  traceparent: (text) => TRACE_PARENT.test(text) && (!text.startsWith('00') || text.length === VERSION_0_LENGTH),
  tracestate: (text) => splitList(text, ',').every((member) => !member || STATE_MEMBER.test(member)),
  baggage: (text) => !text || splitList(text, ',').every(isBaggageMember),
};
