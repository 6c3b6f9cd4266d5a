package dev.tidemark.http;

import dev.tidemark.spi.config.PemCertificates;
import dev.tidemark.spi.config.ServiceUri;
import dev.tidemark.spi.failure.Failure;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;

/** Whom an endpoint's URI trusts, and which certificate it shows. Each parameter is PEM in base64. */
final class HttpTlsSettings {
    static final List<String> PARAMETERS = List.of("ca_cert", "client_cert", "client_key");

    private HttpTlsSettings() {}

    static SSLContext of(ServiceUri uri, String prefix) {
        try {
            KeyManager[] keys = new PemCertificates(file(uri, prefix + "client_cert"))
                    .keyManagers(file(uri, prefix + "client_key"));
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys, new PemCertificates(file(uri, prefix + "ca_cert")).trustManagers(), null);
            return context;
        } catch (GeneralSecurityException | IOException | IllegalArgumentException e) {
            throw Failure.input(
                    "The URI's " + prefix + "ca_cert, " + prefix + "client_cert or " + prefix
                            + "client_key cannot be read.",
                    "Give each PEM file in base64, and the key as PKCS #8 without a password.");
        }
    }

    private static byte[] file(ServiceUri uri, String name) {
        return uri.base64(name).orElse(new byte[0]);
    }
}
