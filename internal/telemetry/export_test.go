package telemetry

import (
	"testing"

	"github.com/stretchr/testify/require"

	"orderflow/internal/config"
)

func TestEndpoint(t *testing.T) {
	for _, endpoint := range []config.Secret{"http://collector:4318", "http://collector:4318/", "http://collector:4318/v1/traces"} {
		target, headers, err := parseEndpoint(endpoint)
		require.NoError(t, err)
		require.Equal(t, "http://collector:4318/v1/traces", target)
		require.Nil(t, headers)
	}
	target, headers, err := parseEndpoint("https://me:pw@collector/otlp")
	require.NoError(t, err)
	require.Equal(t, "https://collector/otlp/v1/traces", target)
	require.Equal(t, "Basic bWU6cHc=", headers["Authorization"])

	for _, endpoint := range []config.Secret{"hidden:4318", "grpc://hidden", "http://collector?key=hidden", "http://hidden/%"} {
		_, _, err := parseEndpoint(endpoint)
		require.ErrorContains(t, err, "telemetry.otlp_endpoint")
		require.NotContains(t, err.Error(), "hidden")
	}
}
