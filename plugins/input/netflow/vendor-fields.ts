// Vendors' IPFIX fields, written as in standard-fields.ts. The names are Logstash's, misspellings included.

const BARRACUDA = `1 Timestamp LogOp TrafficType FW_Rule:text ServiceName:text Reason ReasonText:text BindIPv4Address:ip
9 BindTransportPort ConnIPv4Address:ip ConnTransportPort AuditCounter`;

const CISCO = `12232 cisoAppCategoryName:text
cisco* 8337 ServerBytesNetwork ClientBytesNetwork 9252 ServicesWaasSegment ServicesWaasPassthroughReason
9357 AppHTTPUriStatistics:text 12234 AppGroupName:text AppHTTPHost:text ClientIPv4Address:ip ServerIPv4Address:ip
12240 ClientL4Port ServerL4Port ConnectionId 12244 AppBusiness:text`;

const GIGAMON = `3 http_user_agent:text 1958 dns_query:text
ssl_* 101 common_name:text 105 validity_not_before:text validity_not_after:text serial_number:text 112 server_name:text
2531 server_hello_extension_type request_size handshake_type 2535 client_hello_extension_type
2539 server_name_raw:text 2545 issuer:text 2548 server_name_raw:text
http2_* 2228 header_raw:text 2237 method:text mime_type:text 2250 user_agent:text
http_* 4676 host:text 4681 uri_raw:text 4702 server_agent:text 4721 uri_full:text 4745 uri:text`;

const IXIA = `ixia* 110 L7AppId L7AppName:text
120 SrcCountryCode:text SrcCountryName:text SrcRegionCode:text SrcRegionName:text
125 SrcCityName:text SrcLatitude:float SrcLongitude:float
140 DstCountryCode:text DstCountryName:text DstRegionCode:text DstRegionNode:text
145 DstCityName:text DstLatitude:float DstLongitude:float 160 DeviceId DeviceName:text BrowserId BrowserName:text
176 RevOctetDeltaCount RevPacketDeltaCount EncryptType:text EncryptCipher:text EncryptKeyLength ImsiSubscriber:text
182 HttpUserAgent:text HttpHostName:text HttpUri:text DnsRecordTxt:text SrcAsName:text DstAsName:text Latency
189 DnsQuery:text DnsAnswer:text DnsClasses:text ThreatType:text ThreatIPv4:ip ThreatIPv6:ip`;

const NETSCALER_NAMED = `201 netscaleIcaClientVersion:text
netscaler* 128 RoundTripTime TransactionId HttpReqUrl:text HttpReqCookie:text FlowFlags ConnectionId SyslogPriority
135 SyslogMessage:text SyslogTimestamp 140 HttpReqReferer:text HttpReqMethod:text HttpReqHost:text
143 HttpReqUserAgent:text HttpRspStatus HttpRspLen ServerTTFB ServerTTLB
150 AppNameIncarnationNumber AppNameAppId AppName:text HttpReqRcvFB
156 HttpReqForwFB HttpResRcvFB HttpResForwFB HttpReqRcvLB HttpReqForwLB MainPageId MainPageCoreId
163 HttpClientInteractionStartTime:text HttpClientRenderEndTime:text HttpClientRenderStartTime:text
167 AppTemplateName:text HttpClientInteractionEndTime:text HttpResRcvLB HttpResForwLB AppUnitNameAppId DbLoginFlags
173 DbReqType DbProtocolName DbUserName:text DbDatabaseName:text DbCltHostName:text DbReqString:text
179 DbRespStatusString:text DbRespStatus DbRespLength ClientRTT HttpContentType:text
185 HttpReqAuthorization:text HttpReqVia:text HttpResLocation:text HttpResSetCookie:text HttpResSetCookie2:text
190 HttpReqXForwardedFor:text 192 ConnectionChainID:hex ConnectionChainHopCount 200 ICASessionGuid:hex
205 AaaUsername:text 236 ApplicationStartupDuration 239 ApplicationStartupTime 248 MsiClientCookie:hex
251 LicenseType MaxLicenseCount CurrentLicenseConsumed
267 HttpDomainName:text CacheRedirClientConnectionCoreID CacheRedirClientConnectionTransactionID
netscalerIca* 202 ClientType ClientIP:ip ClientHostName:text 207 DomainName:text ClientLauncher SessionSetupTime
210 ServerName:text 214 SessionReconnects RTT ClientsideRXBytes ClientsideTXBytes
219 ClientsidePacketsRetransmit ServersidePacketsRetransmit ClientsideRTT ServersideRTT SessionUpdateBeginSec
224 SessionUpdateEndSec ChannelId1 ChannelId1Bytes ChannelId2 ChannelId2Bytes ChannelId3 ChannelId3Bytes ChannelId4
232 ChannelId4Bytes ChannelId5 ChannelId5Bytes ConnectionPriority 237 LaunchMechanism ApplicationName:text
240 ApplicationTerminationType ApplicationTerminationTime SessionEndTime ClientsideJitter ServersideJitter AppProcessID
246 AppModulePath:text DeviceSerialNo 249 Flags Username:text
254 NetworkUpdateStartTime NetworkUpdateEndTime ClientsideSRTT ServersideSRTT ClientsideDelay ServersideDelay HostDelay
261 ClientSideWindowSize ServerSideWindowSize ClientSideRTOCount ServerSideRTOCount L7ClientLatency L7ServerLatency`;

/** Citrix has published no names for 270 to 541. */
const NETSCALER_UNNAMED = Array.from({ length: 272 }, (_, index) => {
  const id = 270 + index;
  const isText = [316, 319, 333, 334, 349, 350, 351, 386, 387, 389, 475, 479].includes(id);
  const isHex = [361, 363, 367, 383, 384, 385].includes(id);
  return `${id} netscalerUnknown${id}${isText ? ":text" : isHex ? ":hex" : ""}`;
}).join(" ");

const PROCERA = `procera* 1 Service:text BaseService:text IncomingOctets OutgoingOctets IncomingPackets OutgoingPackets
7 IncomingShapingLatency OutgoingShapingLatency IncomingShapingDrops OutgoingShapingDrops InternalRtt:signed
12 ExternalRtt:signed 15 FlowBehavior:text ContentCategories:text Property:text ServerHostname:text
19 HttpRequestMethod:text HttpUserAgent:text HttpContentType:text HttpUrl:text HttpReferer:text HttpResponseStatus
25 HttpFileLength HttpLocation:text HttpLanguage:text SubscriberIdentifier:text Msisdn Imsi Rat:text DeviceId Sgsn:text
34 Rnc Apn:text UserLocationInformation:text Ggsn:text QoeIncomingInternal:float QoeIncomingExternal:float
40 QoeOutgoingInternal:float QoeOutgoingExternal:float LocalIPv4Host:ip LocalIPv6Host:ip RemoteIPv4Host:ip
45 RemoteIPv6Host:ip HttpRequestVersion:text TemplateName:text 49 IncomingDscp OutgoingDscp
67 InternalJitter:signed 69 ServiceObject:text RemoteGeoIP:text
proceraIncomingDot1q* 51 VlanIdLevel1 VlanIdLevel2 VlanIdLevel3 VlanIdLevel4
59 PriorityLevel1:signed PriorityLevel2:signed PriorityLevel3:signed PriorityLevel4:signed
proceraOutgoingDot1q* 55 VlanIdLevel1 VlanIdLevel2 VlanIdLevel3 VlanIdLevel4
63 PriorityLevel1:signed PriorityLevel2:signed PriorityLevel3:signed PriorityLevel4:signed`;

const VMWARE = `vmware* 880 TenantProtocol TenantSourceIPv4:ip TenantDestIPv4:ip TenantSourceIPv6:ip TenantDestIPv6:ip
886 TenantSourcePort TenantDestPort EgressInterfaceAttr VxlanExportRole IngressInterfaceAttr`;

const YAF = `14 initialTCPFlags unionTCPFlags 18 payload:text 21 reverseFlowDeltaMilliseconds 33 silkAppLabel
35 payloadEntropy osName:text osVersion:text firstPacketBanner:text secondPacketBanner:text flowAttributes
100 expiredFragmentCount assembledFragmentCount meanFlowRate meanPacketRate flowTableFlushEventCount flowTablePeakCount
107 osFingerPrint:text 126 tftpFilename:text tftpMode:text 223 tcpUrgTotalCount 287 rtpPayloadType reverseRtpPayloadType
500 smallPacketCount nonEmptyPacketCount dataByteCount averageInterarrivalTime standardDeviationInterarrivalTime
505 firstNonEmptyPacketSize maxPacketSize firstEightNonEmptyPacketDirections standardDeviationPayloadLength
510 largePacketCount
dns* 174 QueryResponse QRType Authoritative NXDomain RRSection QName:text CName:text MXPreference MXExchange:text
183 NSDName:text PTRDName:text 199 TTL 208 TXTData:text SOASerial SOARefresh SOARetry SOAExpire SOAMinimum
214 SOAMName:text SOARName:text SRVPriority SRVWeight SRVPort SRVTarget:text 226 ID
ssl* 185 Cipher:text ClientVersion ServerCipher CompressionMethod CertVersion CertSignature:text
244 CertSerialNumber:text ObjectType:text ObjectValue:text CertValidityNotBefore:text CertValidityNotAfter:text
249 PublicKeyAlgorithm:text PublicKeyLength:text 294 ServerName:text CertificateHash:text
mptcp* 289 InitialDataSequenceNumber ReceiverToken MaximumSegmentSize AddressID Flags`;

export const CERT = 6871;

/** By private enterprise number. */
export const VENDORS = new Map([
  [9, CISCO],
  [637, "91 natInsideSvcid natOutsideSvcid natSubString:text"],
  [3054, IXIA],
  [5951, `${NETSCALER_UNNAMED} ${NETSCALER_NAMED}`],
  [CERT, YAF],
  [6876, VMWARE],
  [9789, "1 afcProtocol afcProtocolName:text 4 flowDirection"],
  [10704, BARRACUDA],
  [12326, BARRACUDA],
  [15397, PROCERA],
  [21373, "4 mark 6 conntrack_id"],
  [26866, GIGAMON],
  [41916, "4321 viptelaVPNId"],
]);
