// Judges signed messages with two libraries that we did not write. It reads {directory, messages} as JSON,
// and prints for each message whether each library accepts it. A message with a status is a response.
const { createPublicKey } = require("node:crypto");
const { createVerifier, httpbis } = require("http-message-signatures");
const { helpers, jwkToKeyID, verify } = require("web-bot-auth");
const { verifierFromJWK } = require("web-bot-auth/crypto");

async function main() {
  const { directory, messages } = JSON.parse(require("node:fs").readFileSync(0));
  const keys = new Map();
  for (const jwk of directory.keys) {
    keys.set(await jwkToKeyID(jwk, helpers.WEBCRYPTO_SHA256, helpers.BASE64URL_DECODE), jwk);
  }

  const keyLookup = async ({ keyid }) => ({
    verify: createVerifier(createPublicKey({ key: keys.get(keyid), format: "jwk" }), "ed25519"),
  });
  const check = async (data, signature, parameters) =>
    (await verifierFromJWK(keys.get(parameters.keyid)))(data, signature, parameters);

  const verdicts = [];
  for (const message of messages) {
    const config = { keyLookup, all: true, requiredParams: ["created", "expires", "keyid", "tag"] };
    verdicts.push({
      "http-message-signatures": (await httpbis.verifyMessage(config, message, message.request).catch(() => false)) === true,
      "web-bot-auth": await verify(message, check).then(() => true, () => false),
    });
  }
  console.log(JSON.stringify(verdicts));
}

main();
