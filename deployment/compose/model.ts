/** The fields of `docker compose config --format json` that are read or rewritten. All others pass through. */
export interface ComposeModel {
  name: string;
  services: Record<string, ComposeService>;
  networks?: Record<string, ComposeResource>;
  volumes?: Record<string, ComposeResource>;
  secrets?: object;
  configs?: object;
}

export interface ComposeResource {
  name?: string;
  external?: boolean;
  driver?: string;
  driver_opts?: Record<string, string>;
  ipam?: object;
  labels?: Record<string, string>;
}

export interface ComposeService {
  image?: string;
  build?: { labels?: Record<string, string>; tags?: string[]; cache_to?: string[] };
  pull_policy?: string;
  container_name?: string;
  hostname?: string;
  command?: string[] | null;
  entrypoint?: string[] | null;
  environment?: Record<string, string | null>;
  depends_on?: Record<string, object>;
  profiles?: string[];
  labels?: Record<string, string>;
  logging?: object;
  restart?: string;
  user?: string;
  read_only?: boolean;
  cap_add?: string[];
  cap_drop?: string[];
  ports?: { target: number; published?: string; host_ip?: string; protocol?: string }[];
  expose?: string[];
  networks?: Record<string, { aliases?: string[]; ipv4_address?: string; ipv6_address?: string } | null>;
  network_mode?: string;
  pid?: string;
  ipc?: string;
  links?: string[];
  external_links?: string[];
  extra_hosts?: string[];
  volumes?: { type: string; source?: string; target?: string; read_only?: boolean }[];
  volumes_from?: string[];
  use_api_socket?: boolean;
  provider?: { type: string };
}

/** Returns the hostnames by which other services reach the service `name`. */
export function listHostnames(name: string, { container_name, hostname, networks = {} }: ComposeService): string[] {
  const aliases = Object.values(networks).flatMap((network) => network?.aliases ?? []);
  return [name, container_name ?? [], hostname ?? [], aliases].flat();
}

/**
 * Returns the services in `names`, their dependencies, and each service whose hostname occurs in their environment or
 * command, or in `hostnames`: many projects omit `depends_on` for a service that is contacted after start-up.
 */
export function selectServices(model: ComposeModel, names: string[], hostnames: string[] = []): ComposeModel {
  const findServices = (hosts: string[]): string[] =>
    Object.entries(model.services)
      .filter(([name, service]) => listHostnames(name, service).some((host) => hosts.includes(host)))
      .map(([name]) => name);
  const selected = new Set([...names, ...findServices(hostnames)]);
  for (const name of selected) {
    const { depends_on = {}, environment = {}, command, entrypoint } = model.services[name] ?? {};
    const settings = [Object.values(environment), command, entrypoint].flat().join(' ');
    const referenced = findServices(settings.split(/[^\w.-]+/));
    for (const dependency of [...Object.keys(depends_on), ...referenced]) selected.add(dependency);
  }
  return {
    ...model,
    services: Object.fromEntries(Object.entries(model.services).filter(([name]) => selected.has(name))),
  };
}
