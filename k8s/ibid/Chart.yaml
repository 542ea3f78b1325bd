apiVersion: v2
name: ibid
description: Answers questions from your own documents, and checks each sentence against a quoted source.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
