package main

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"os"
	"sync"
)

// tlsConfig returns nil for plaintext. The files are read for each connection, so that renewed
// certificates need no restart. While they cannot be read, the last good ones serve.
func (cmd *serveCommand) tlsConfig(log *slog.Logger) (*tls.Config, error) {
	if cmd.TLSCert == "" {
		return nil, nil
	}
	current, err := cmd.loadTLS()
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	failing := false
	return &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		renewed, err := cmd.loadTLS()
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			current = renewed
		} else if !failing {
			log.Warn("keeping the previous TLS certificates", "error", err)
		}
		failing = err != nil
		return current, nil
	}}, nil
}

func (cmd *serveCommand) loadTLS() (*tls.Config, error) {
	certificate, err := tls.LoadX509KeyPair(cmd.TLSCert, cmd.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	if cmd.TLSClientCA == "" {
		return config, nil
	}
	authorities, err := os.ReadFile(cmd.TLSClientCA)
	if err != nil {
		return nil, fmt.Errorf("--tls-client-ca: %w", err)
	}
	config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
	if !config.ClientCAs.AppendCertsFromPEM(authorities) {
		return nil, fmt.Errorf("--tls-client-ca: %s holds no PEM certificate", cmd.TLSClientCA)
	}
	return config, nil
}
