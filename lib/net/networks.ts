import { lookup } from "node:dns/promises";
import { BlockList, isIP } from "node:net";
import type { Settings } from "../config/param.ts";
import { param } from "../config/params.ts";
import { SettingError } from "../config/problems.ts";

const familyOf = (address: string) => (isIP(address) === 6 ? "ipv6" : "ipv4");

export const clientNetworkParams = {
  host: param.name("The client's name or address. A name is resolved at start.").optional(),
  network: param.name("The clients' network, such as 192.168.0.0/24.").optional(),
};

/** The addresses that one `<client>` section stands for. */
export class ClientNetwork {
  private readonly addresses = new BlockList();

  constructor(private readonly settings: Settings<typeof clientNetworkParams>) {
    const { host, network } = settings;
    if (!host === !network)
      throw new SettingError("client", "<client> needs either host or network", "give exactly one of them");
    if (!network) return;
    const [address = "", mask = isIP(address) === 6 ? "128" : "32"] = network.split("/");
    const bits =
      isIP(mask) === 4
        ? mask
            .split(".")
            .map((byte) => Number(byte).toString(2))
            .join("")
            .replaceAll("0", "").length
        : Number(mask || Number.NaN);
    try {
      this.addresses.addSubnet(address, bits, familyOf(address));
    } catch {
      throw new SettingError("network", `${network} is not a network`, "write it as in 192.168.0.0/24");
    }
  }

  async resolve(): Promise<void> {
    const { host } = this.settings;
    for (const { address } of host ? await lookup(host, { all: true }) : [])
      this.addresses.addAddress(address, familyOf(address));
  }

  has(address: string): boolean {
    return this.addresses.check(address, familyOf(address));
  }
}
