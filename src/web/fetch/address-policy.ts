import ipaddr from 'ipaddr.js';
import { metadataHostRegex } from '../../protocol/rules/urls.ts';

/** Returns whether a connection to `host`, an IP address or an unresolved hostname, is allowed. */
export type AddressPolicy = (host: string) => boolean;

const localNamePattern = /^[^.]*$|\.(localhost|local|internal|home\.arpa)$/;
const globalIpv6Range = ipaddr.parseCIDR('2000::/3');
const nat64Range = ipaddr.parseCIDR('64:ff9b::/96');

export const isPublicHost: AddressPolicy = (host) => {
  if (!ipaddr.isValid(host)) {
    const hostname = host.toLowerCase().replace(/\.$/, '');
    return !localNamePattern.test(hostname) && !metadataHostRegex.test(hostname);
  }
  const address = ipaddr.process(host);
  if (address.kind() === 'ipv4') return address.range() === 'unicast' && !metadataHostRegex.test(address.toString());
  // On an IPv6-only network, every IPv4 host has a NAT64 address, whose last 4 bytes are its IPv4 address.
  if (address.match(nat64Range)) return isPublicHost(address.toByteArray().slice(12).join('.'));
  return address.range() === 'unicast' && address.match(globalIpv6Range);
};
