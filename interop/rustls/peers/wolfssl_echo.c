/* A TLS 1.2 peer that echoes until close_notify, over the socket on its standard input.
 *
 * Usage: wolfssl_echo client|server SUITE CERTIFICATE.pem KEY.pem
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* First, because it tells the other headers how the library was built. */
#include <wolfssl/options.h>

#include <wolfssl/ssl.h>

static void require(int succeeded, const char *step)
{
    if (!succeeded) {
        fprintf(stderr, "%s failed\n", step);
        exit(1);
    }
}

static WOLFSSL_CTX *client_context(const char *certificate)
{
    WOLFSSL_CTX *context = wolfSSL_CTX_new(wolfTLSv1_2_client_method());
    require(wolfSSL_CTX_load_verify_locations(context, certificate, NULL) == WOLFSSL_SUCCESS,
            "trusting the certificate");
    return context;
}

static WOLFSSL_CTX *server_context(const char *certificate, const char *key)
{
    WOLFSSL_CTX *context = wolfSSL_CTX_new(wolfTLSv1_2_server_method());
    require(wolfSSL_CTX_use_certificate_chain_file(context, certificate) == WOLFSSL_SUCCESS,
            "loading the certificate");
    require(wolfSSL_CTX_use_PrivateKey_file(context, key, WOLFSSL_FILETYPE_PEM) == WOLFSSL_SUCCESS,
            "loading the key");
    return context;
}

/* Returns wolfSSL's reason for stopping. */
static int echo(WOLFSSL *tls)
{
    char text[16384];
    int result = wolfSSL_negotiate(tls);
    while (result > 0) {
        result = wolfSSL_read(tls, text, sizeof text);
        if (result > 0)
            result = wolfSSL_write(tls, text, result);
    }
    return wolfSSL_get_error(tls, result);
}

int main(int argc, char **argv)
{
    require(argc == 5, "reading the arguments");
    require(wolfSSL_Init() == WOLFSSL_SUCCESS, "starting wolfSSL");
    WOLFSSL_CTX *context =
        strcmp(argv[1], "client") == 0 ? client_context(argv[3]) : server_context(argv[3], argv[4]);
    require(wolfSSL_CTX_set_cipher_list(context, argv[2]) == WOLFSSL_SUCCESS, "choosing the suite");
    WOLFSSL *tls = wolfSSL_new(context);
    require(wolfSSL_set_fd(tls, STDIN_FILENO) == WOLFSSL_SUCCESS, "attaching the socket");

    int reason = echo(tls);

    WOLFSSL_ALERT_HISTORY alerts;
    require(wolfSSL_get_alert_history(tls, &alerts) == WOLFSSL_SUCCESS, "reading the alerts");
    printf("stopped by %d after alert number %d\n", reason, alerts.last_rx.code);
    wolfSSL_free(tls);
    wolfSSL_CTX_free(context);
    return 0;
}
