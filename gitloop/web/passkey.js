// Asks the browser for a passkey. The options come from keys/passkey.py, and the results go back to it as they are.

const { createPasskey, signWithPasskey } = (() => {
  const decoded = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const encoded = (buffer) => btoa(String.fromCharCode(...new Uint8Array(buffer ?? [])));

  async function ask(verb, publicKey) {
    if (!window.PublicKeyCredential) throw new Error("This browser has no passkeys. Open this address in another.");
    try {
      return await navigator.credentials[verb]({ publicKey });
    } catch (error) {
      // A browser gives this one reason for a prompt that was closed, a failed check and a passkey that is not there.
      if (error.name !== "NotAllowedError") throw error;
      throw new Error("The passkey gave no answer: its prompt was closed or timed out, or it is not on this device.");
    }
  }

  async function createPasskey(options) {
    const user = { ...options.user, id: decoded(options.user.id) };
    const { rawId, response } = await ask("create", { ...options, user, challenge: decoded(options.challenge) });
    return { id: encoded(rawId), publicKey: encoded(response.getPublicKey()) };
  }

  async function signWithPasskey(options) {
    const allowCredentials = options.allowCredentials.map((one) => ({ ...one, id: decoded(one.id) }));
    const { response } = await ask("get", { ...options, allowCredentials, challenge: decoded(options.challenge) });
    return {
      authenticatorData: encoded(response.authenticatorData),
      clientDataJSON: encoded(response.clientDataJSON),
      signature: encoded(response.signature),
    };
  }

  return { createPasskey, signWithPasskey };
})();
